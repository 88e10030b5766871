/* What turns one ranked list into another: rows taken out of the old, and rows put into the new.
 *
 *     old      a 50    b 40    c 30              removed: position 0
 *     new              b 40    c 30    a 10      added:   position 2, the row a 10
 *
 * The rows that both have are "kept", and are in the same order in each. So a position is carried
 * from one list to the other by counting marks, and edits add up without a look at any row. */
#pragma once

#include "rank/classes.h"
#include "rank/positions.h"

struct addition {
    const struct row *row;
    uint32_t member_hash;
};

/* Zeroed, they change nothing. */
struct edits {
    struct positions removed;
    struct positions added;
    struct addition *additions; /* One for each added position. */
    struct class_edits classes;

    const uint32_t *slots; /* An open hash table of 1 + indexes into `additions`. */
    size_t slot_mask;
};

/* With none yet, and room for these many. */
struct edits edits_new(struct arena *arena, size_t most_removed, size_t most_added);

/* In order of position. The row is borrowed. */
void edits_add(struct edits *edits, size_t position, const struct row *row);

/* The two in turn, as one. The result borrows their rows, and nothing else. */
struct edits edits_compose(struct arena *arena, const struct edits *first,
                           const struct edits *second);

/* Prepares finished edits for searches. */
void edits_index(struct edits *edits, struct arena *arena);

/* The member's index in `additions`, if it has one. Needs edits_index. */
bool edits_find(const struct edits *edits, struct bytes member, size_t *index);

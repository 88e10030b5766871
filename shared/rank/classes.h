/* The classes of tied rows that edits create and empty. Only dense ranks need them. */
#pragma once

#include "rank/list.h"

struct class_edit {
    uint64_t score_key;
    uint64_t subscore_key;
    int64_t gained; /* By this edit and all before it. */
};

/* In order of class. */
struct class_edits {
    struct class_edit *at;
    size_t count;
};

/* A row that enters a list (1) or leaves it (-1). */
struct row_move {
    const struct row *row;
    int change;
};

/* Reorders `moves`. */
const struct error *classes_diff(struct arena *arena, const struct list *list,
                                 struct row_move *moves, size_t count, struct class_edits *edits);

struct class_edits classes_compose(struct arena *arena, struct class_edits first,
                                   struct class_edits second);

/* How many more classes come before this row's. */
int64_t classes_gained_before(struct class_edits edits, const struct row *row);

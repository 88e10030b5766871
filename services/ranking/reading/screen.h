/* The one list that a reply ranks: a live board, a final, or a snapshot with the named members'
 * live rows spliced in. */
#pragma once

#include "ranking/boards/edition.h"

struct screen {
    struct arena *arena;
    struct edition edition;
    struct demand demand;

    struct question question; /* Its named members are there once each, in the order first named. */
    bool rows_given;          /* The caller has their live rows. */
    Place bound_place;        /* Where the question's bound was, by its token. */
    struct answer answer;

    bool opened;
    struct snapshot snapshot; /* Without a list while the board is read live. */
    int64_t asked_ms;

    uint32_t *slots; /* An open hash table of 1 + indexes into the named. */
    size_t slot_mask;
};

/* With room to name `most_named` members. */
void screen_init(struct screen *screen, struct arena *arena, struct edition edition,
                 size_t most_named);

/* The member's row among the named, added if it is new. The id is borrowed. */
struct live_row *screen_name(struct screen *screen, struct bytes member);

/* Picks the snapshot that all its answers are from. The first question does, if need be. */
const struct error *screen_open(struct screen *screen);

const struct error *screen_ask(struct screen *screen);

static inline bool screen_is_final(const struct screen *screen) {
    return screen->snapshot.list && manifest_is_final(&screen->snapshot.manifest);
}

/* Whether this row of a final is an erased member's. */
bool screen_is_erased(const struct screen *screen, struct bytes member);

Rankfeed__V1__View *screen_view(const struct screen *screen);

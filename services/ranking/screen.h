/* The one list that a reply ranks: a snapshot, with the named members' live rows spliced in. */
#pragma once

#include "rank/window.h"
#include "ranking/boards.h"

struct screen {
    struct arena *arena;
    struct board *board;
    Manifest manifest;
    const struct list *list;

    /* Each member once, in the order first named. */
    struct live_row *named;
    size_t named_count;
    uint32_t *slots; /* An open hash table of 1 + indexes into `named`. */
    size_t slot_mask;
};

/* With room to name `most_named` members. */
struct screen screen_new(struct arena *arena, struct board *board, size_t most_named);

/* The member's row in `named`, added if it is new. The id is borrowed. */
struct live_row *screen_name(struct screen *screen, struct bytes member);
void screen_name_all(struct screen *screen, char *const *ids, size_t count);

/* Splices the named rows, as they are, into the current snapshot. */
const struct error *screen_splice(struct screen *screen, int64_t min_version);

/* Fetches the named members' live rows first. */
const struct error *screen_load(struct screen *screen, int64_t min_version);

const struct error *screen_read(const struct screen *screen, struct window window,
                                struct row **rows);

Rankfeed__V1__View *screen_view(const struct screen *screen);

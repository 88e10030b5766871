/* The periods that a board has. One is enrolled before anything is stored for it, and forgotten
 * after all of that is removed, so whatever must reach every period finds them here.
 *
 *     {boards}periods:N    sorted set: the labels of incarnation N
 *     {boards}notes:N      hash: purged   the last label that was purged, so that none comes back
 *                                tended   a revision:8, and until when it has been tended:8
 */
#pragma once

#include "snapshot/agenda.h"

enum enrollment {
    ENROLL_NOT = 'n',     /* It only says whether it could. */
    ENROLL_QUIETLY = 'q', /* It is marked only if it is new. */
    ENROLL_ACTIVE = 'a',
    ENROLL_URGENTLY = 'u',
};

struct redis_command *registry_enroll(struct redis *redis, struct arena *arena,
                                      struct subject subject, enum enrollment enrollment);

/* `enrolled` is false if the board has been deleted, or the period purged. It may be null. */
const struct error *registry_await(struct redis_command *enrolling, bool *enrolled);

struct labels {
    int64_t *at; /* Ascending. */
    size_t count;
};

/* Up to `most` of those from `first` to `last`. */
const struct error *registry_list(struct redis *redis, struct arena *arena, uint64_t incarnation,
                                  int64_t first, int64_t last, size_t most, struct labels *labels);

/* Says of each whether it is final. */
const struct error *registry_finals(struct redis *redis, struct arena *arena, uint64_t incarnation,
                                    struct labels labels, bool **final);

/* Leaves those that are not final. */
const struct error *registry_drop_finals(struct redis *redis, struct arena *arena,
                                         uint64_t incarnation, struct labels *labels);

/* All that are enrolled and not final. */
const struct error *registry_list_unfinal(struct redis *redis, struct arena *arena,
                                          uint64_t incarnation, struct labels *labels);

/* One label, or none. */
const struct error *registry_last_purged(struct redis *redis, struct arena *arena,
                                         uint64_t incarnation, struct labels *labels);

const struct error *registry_forget(struct redis *redis, struct arena *arena,
                                    struct subject subject);

struct bytes registry_notes_key(struct arena *arena, uint64_t incarnation);

/* Keeps a board on the schedulers' agenda while this replica writes to it. The mark leaves ahead
 * of the first write, in the same turn, so no write waits for it. */
#include "ranking/score_layout.h"

#include "base/clock.h"
#include "snapshot/agenda.h"

enum {
    /* The rest of the lease is for a write that is slow to reach Redis. */
    RENEW_AFTER_MS = MARK_LEASE_MS * 2 / 5,
    RETRY_MS = 500,
};

static bool needs_mark(const struct scores *scores) {
    return scores->written_ms >= scores->renew_mark_ms;
}

static void keep_marked(void *context) {
    struct scores *scores = context;
    while (needs_mark(scores) && !fiber_cancelled()) {
        struct arena *arena = arena_new();
        int64_t sent_ms = clock_steady_ms();
        if (agenda_mark(scores->redis, arena, scores->board_id, MARK_ACTIVE)) {
            fiber_sleep(RETRY_MS);
        } else {
            scores->renew_mark_ms = sent_ms + RENEW_AFTER_MS;
        }
        arena_free(arena);
    }
    scores->marking = false;
    scores_release(scores);
}

void scores_note_writing(struct scores *scores) {
    scores->written_ms = clock_steady_ms();
    if (!scores->marking && needs_mark(scores)) {
        scores->marking = true;
        scores->references++;
        group_spawn(scores->writers, keep_marked, scores);
    }
}

#include "scheduler/timetable.h"

#include "base/clock.h"
#include "base/log.h"
#include "loop/group.h"
#include "scheduler/ledger.h"

enum {
    DISCOVERY_INTERVAL_MS = 1000,
    RETRY_MS = 1000,
    MOST_VISITS_AT_ONCE = 16,
    ATTEMPTS_ON_REQUEST = 10,
};

struct timetable {
    struct redis *redis;
    struct rpc_client *ranking;
    GHashTable *by_id;
    GSequence *by_due_time;
    struct latch changed;
    struct group background;
    size_t visits;
};

struct board {
    struct timetable *timetable;
    struct source source;
    int64_t due_ms;
    GSequenceIter *place; /* NULL while someone is working on the board. */
    struct latch released;
};

static int compare_due_times(const void *a, const void *b, void *unused G_GNUC_UNUSED) {
    int64_t first = ((const struct board *)a)->due_ms;
    int64_t second = ((const struct board *)b)->due_ms;
    return (first > second) - (first < second);
}

static void schedule(struct board *board, int64_t due_ms) {
    board->due_ms = due_ms;
    board->place =
        g_sequence_insert_sorted(board->timetable->by_due_time, board, compare_due_times, NULL);
    latch_pulse(&board->released);
    latch_pulse(&board->timetable->changed);
}

static void take(struct board *board) {
    g_sequence_remove(g_steal_pointer(&board->place));
}

static struct board *board_named(struct timetable *timetable, const char *board_id) {
    struct board *board = g_hash_table_lookup(timetable->by_id, board_id);
    if (!board) {
        char *id = g_strdup(board_id);
        board = g_new0(struct board, 1);
        board->timetable = timetable;
        board->source = (struct source){.ranking = timetable->ranking, .board_id = id};
        g_hash_table_insert(timetable->by_id, id, board);
        schedule(board, clock_wall_ms());
    }
    return board;
}

/* Sweeps even when the refresh fails: that may be for want of the memory which it frees. */
static const struct error *tend(struct board *board, struct arena *arena, int64_t *due_ms) {
    struct redis *redis = board->timetable->redis;
    Manifest manifest;
    const struct error *error = refresh(redis, arena, &board->source,
                                        &(struct refresh){.reason = REFRESH_IF_DUE}, &manifest);
    int64_t sweep_in_ms = -1;
    const struct error *sweep_error =
        ledger_sweep((struct ledger){redis, board->source.incarnation}, arena, &sweep_in_ms);
    if (error || sweep_error) {
        return error ? error : sweep_error;
    }
    /* From the time of the look, so that a refresh which fell due meanwhile is not skipped. */
    *due_ms = manifest_next_refresh(&manifest, board->source.cadence, board->source.as_of_ms);
    if (sweep_in_ms >= 0) {
        *due_ms = MIN(*due_ms, clock_wall_ms() + sweep_in_ms);
    }
    return NULL;
}

static void visit(void *context) {
    struct board *board = context;
    struct arena *arena = arena_new();
    int64_t due_ms = 0;
    const struct error *error = tend(board, arena, &due_ms);
    if (error) {
        bool routine = error->reason == REASON_BUILD_SUPERSEDED ||
                       error->reason == REASON_SHUTTING_DOWN ||
                       error->reason == REASON_BOARD_NOT_FOUND;
        LOG(routine ? LOG_DEBUG : LOG_WARNING, "cannot refresh a board", "board",
            board->source.board_id, "cause", error->message);
        due_ms = clock_wall_ms() + RETRY_MS;
    }
    board->timetable->visits--;
    schedule(board, due_ms);
    arena_free(arena);
}

/* The board must have been taken. */
static void start_visit(struct board *board) {
    board->timetable->visits++;
    group_spawn(&board->timetable->background, visit, board);
}

/* Returns how long nothing more will be due. */
static int64_t start_due_visits(struct timetable *timetable) {
    while (timetable->visits < MOST_VISITS_AT_ONCE &&
           !g_sequence_is_empty(timetable->by_due_time)) {
        struct board *board = g_sequence_get(g_sequence_get_begin_iter(timetable->by_due_time));
        int64_t wait_ms = board->due_ms - clock_wall_ms();
        if (wait_ms > 0) {
            return MIN(wait_ms, MINUTE_MS);
        }
        take(board);
        start_visit(board);
    }
    return MINUTE_MS;
}

static void keep_time(void *context) {
    struct timetable *timetable = context;
    for (int64_t wait_ms = 0; !latch_wait_for(&timetable->changed, wait_ms);) {
        wait_ms = start_due_visits(timetable);
    }
}

static void note_board(void *timetable, const char *board_id) {
    board_named(timetable, board_id);
}

static void discover_boards(void *context) {
    struct timetable *timetable = context;
    bool failing = false;
    do {
        struct arena *arena = arena_new();
        const struct error *error =
            source_list_boards(timetable->ranking, arena, note_board, timetable);
        if (error && !failing && error->reason != REASON_SHUTTING_DOWN) {
            LOG(LOG_WARNING, "cannot list the boards", "cause", error->message);
        }
        failing = error != NULL;
        arena_free(arena);
    } while (!fiber_sleep(DISCOVERY_INTERVAL_MS));
}

static void stop(void *context) {
    struct timetable *timetable = context;
    group_stop(&timetable->background);
    g_sequence_free(timetable->by_due_time);
    g_hash_table_unref(timetable->by_id);
}

struct timetable *timetable_start(struct arena *arena, struct redis *redis,
                                  struct rpc_client *ranking) {
    struct timetable *timetable = ARENA_NEW(arena, struct timetable, 1);
    timetable->redis = redis;
    timetable->ranking = ranking;
    timetable->by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    timetable->by_due_time = g_sequence_new(NULL);
    group_spawn(&timetable->background, keep_time, timetable);
    group_spawn(&timetable->background, discover_boards, timetable);
    arena_defer(arena, stop, timetable);
    return timetable;
}

const struct error *timetable_refresh(struct timetable *timetable, struct arena *arena,
                                      const char *board_id, enum refresh_reason reason,
                                      Rankfeed__V1__View **view) {
    /* Only a board that exists gets a place in the timetable. */
    struct source source = {.ranking = timetable->ranking, .board_id = board_id};
    const struct error *error = source_describe(&source, arena);
    struct refresh wanted = {.reason = reason};
    error = error ? error
                  : manifest_read(timetable->redis, arena, source.incarnation, source.cadence,
                                  &wanted.at_request, &(struct bytes){0});
    struct board *board = error ? NULL : board_named(timetable, board_id);
    while (!error && !board->place) {
        error = latch_wait(&board->released);
    }
    if (error) {
        return error;
    }
    take(board);
    Manifest manifest;
    int attempts = 0;
    do {
        error = refresh(timetable->redis, arena, &source, &wanted, &manifest);
    } while (error && error->reason == REASON_BUILD_SUPERSEDED && ++attempts < ATTEMPTS_ON_REQUEST);
    /* A visit comes before the next caller's turn, or a queue of callers would hold up the board's
     * cadence and the removal of its old bases. */
    start_visit(board);
    if (!error) {
        *view = manifest_view(arena, &manifest, source.cadence, manifest.base.rows);
    }
    return error;
}

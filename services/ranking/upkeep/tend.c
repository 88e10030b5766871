/* After each change of its definition, a board's periods are walked from the first, and each that
 * is wanted gets an urgent mark. The walk then waits at the present for the next period. */
#include "ranking/upkeep/tend.h"

#include "ranking/boards/catalog.h"
#include "ranking/boards/registry.h"
#include "ranking/rollups/plan.h"
#include "ranking/store/bans.h"

enum {
    PERIODS_PER_STEP = 100,
    NUMBER_SIZE = 8,
};

static const struct error *tend_deleted(struct boards *boards, struct arena *arena,
                                        struct subject subject, int64_t *next_ms) {
    struct redis *redis = boards->redis;
    struct labels labels;
    const struct error *error = registry_list(redis, arena, subject.incarnation, INT64_MIN,
                                              INT64_MAX, PERIODS_PER_STEP, &labels);
    for (size_t i = 0; !error && i < labels.count; i++) {
        subject.period = labels.at[i];
        error = agenda_mark(redis, arena, subject, MARK_URGENT);
    }
    if (error || labels.count > 0) {
        *next_ms = clock_wall_ms() + SECOND_MS;
        return error;
    }
    struct redis_command *commands[] = {
        redis_write(redis, arena, "UNLINK", registry_notes_key(arena, subject.incarnation),
                    BYTES_NONE),
        redis_write(redis, arena, "UNLINK", agenda_finals_key(arena, subject.incarnation),
                    BYTES_NONE),
    };
    error = redis_wait_all(commands, G_N_ELEMENTS(commands));
    error = error ? error
                  : bans_delete((struct store){redis, .incarnation = subject.incarnation}, arena);
    return error ? error : catalog_forget_deleted(redis, arena, subject.incarnation);
}

/* Brings `wanted_ms` down to the start of the first period of `board` from this label on. */
static const struct error *find_enrolled(struct arena *arena, const struct board *board,
                                         int64_t label, int64_t *wanted_ms) {
    struct labels labels;
    const struct error *error = registry_list(board->store.redis, arena, board->store.incarnation,
                                              label, INT64_MAX, 1, &labels);
    if (labels.count > 0) {
        int64_t start_ms = period_labelled(&board->calendar, labels.at[0]).start_ms;
        *wanted_ms = MIN(*wanted_ms, start_ms);
    }
    return error;
}

/* An instant in the first period from `from_ms` on that has data, draws on some, or is wanted even
 * if empty. NEVER_MS if there is none. */
static const struct error *find_wanted(struct boards *boards, struct arena *arena,
                                       struct board *board, int64_t from_ms, int64_t *wanted_ms) {
    int64_t in_event_ms = MAX(from_ms, board->cadence.start_time_ms);
    int64_t fed_ms = NEVER_MS;
    if (board->definition->rollup || board->definition->finalize_after) {
        fed_ms = board->record->every_period_from_ms;
    }
    struct plan plan = {};
    const struct error *error = nullptr;
    if (board->definition->rollup) {
        error = plan_make(boards, arena, board, board_period_at(board, in_event_ms), &plan);
    }
    for (const struct share *share = plan.shares;
         !error && share && share < plan.shares + plan.count; share++) {
        if (board_is_periodic(share->source)) {
            error = find_enrolled(arena, share->source, share->first.label, &fed_ms);
        }
    }
    fed_ms = MAX(MAX(fed_ms, in_event_ms), board->record->kept_from_ms);
    *wanted_ms = fed_ms < board->cadence.end_time_ms ? fed_ms : NEVER_MS;
    return error
               ? error
               : find_enrolled(arena, board, period_at(&board->calendar, from_ms).label, wanted_ms);
}

static const struct error *enroll(struct arena *arena, const struct board *board, int64_t label) {
    return registry_await(
        registry_enroll(board->store.redis, arena, board_subject(board, label), ENROLL_URGENTLY),
        nullptr);
}

/* Moves `from_ms` past the periods that it marks. */
static const struct error *walk(struct boards *boards, struct arena *arena, struct board *board,
                                int64_t *from_ms, int64_t *next_ms) {
    if (!board_is_periodic(board)) {
        *from_ms = NEVER_MS;
        return enroll(arena, board, 0);
    }
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < PERIODS_PER_STEP; i++) {
        error = find_wanted(boards, arena, board, *from_ms, next_ms);
        if (error || *next_ms > clock_wall_ms()) {
            return error;
        }
        struct period period = period_at(&board->calendar, *next_ms);
        error = enroll(arena, board, period.label);
        *from_ms = period.end_ms;
    }
    return error;
}

/* How far the last walk came. Its revision is 0 if there has been none. */
struct progress {
    uint64_t revision;
    int64_t ms;
};

static const struct error *read_progress(struct arena *arena, const struct board *board,
                                         struct progress *progress) {
    struct bytes key = registry_notes_key(arena, board->store.incarnation);
    const struct reply *note = nullptr;
    const struct error *error = redis_wait(
        redis_read(board->store.redis, arena, "HGET", key, BYTES_LIST(BYTES("tended"))), &note);
    *progress = (struct progress){};
    if (note->text.size == 2 * (size_t)NUMBER_SIZE) {
        progress->revision = bytes_get_number(note->text.data, NUMBER_SIZE);
        progress->ms = (int64_t)bytes_get_number(note->text.data + NUMBER_SIZE, NUMBER_SIZE);
    }
    return error;
}

const struct error *tend_has_finished(struct boards *boards, struct arena *arena,
                                      struct board *board, bool *finished) {
    struct progress progress;
    int64_t wanted_ms = 0;
    const struct error *error = read_progress(arena, board, &progress);
    if (!error && progress.revision > 0) {
        error = find_wanted(boards, arena, board, progress.ms, &wanted_ms);
    }
    *finished = wanted_ms == NEVER_MS;
    return error;
}

static const struct error *tend_living(struct boards *boards, struct arena *arena,
                                       struct board *board, int64_t *next_ms) {
    uint64_t revision = (uint64_t)board->record->revision;
    struct progress progress;
    const struct error *error = read_progress(arena, board, &progress);
    int64_t began_ms = progress.revision == revision ? progress.ms : FIRST_TIMESTAMP_MS;
    int64_t from_ms = began_ms;
    error = error || from_ms == NEVER_MS ? error : walk(boards, arena, board, &from_ms, next_ms);
    if (error || (from_ms == began_ms && progress.revision == revision)) {
        return error;
    }
    struct bytes key = registry_notes_key(arena, board->store.incarnation);
    struct bytes note =
        bytes_join(arena, BYTES_LIST(bytes_of_number(arena, revision, NUMBER_SIZE),
                                     bytes_of_number(arena, (uint64_t)from_ms, NUMBER_SIZE)));
    return redis_wait(
        redis_write(boards->redis, arena, "HSET", key, BYTES_LIST(BYTES("tended"), note)), nullptr);
}

const struct error *tend_board(struct boards *boards, struct arena *arena, struct subject subject,
                               int64_t *next_ms) {
    *next_ms = NEVER_MS;
    struct board *board = nullptr;
    const struct error *error = boards_find_subject(boards, arena, subject, TRUST_NOTHING, &board);
    if (board) {
        return tend_living(boards, arena, board, next_ms);
    }
    bool deleted = false;
    error = error ? error : catalog_is_deleted(boards->redis, arena, subject.incarnation, &deleted);
    return deleted ? tend_deleted(boards, arena, subject, next_ms) : error;
}

#include "scheduler/visit.h"

#include "base/clock.h"
#include "scheduler/fold.h"
#include "scheduler/ledger.h"

struct visit {
    struct board *board;
    struct arena *arena;
    int64_t began_us; /* By Redis's clock. */
    struct situation situation;
    bool refreshed;
    bool waits_for_fold;
    int64_t sweep_in_ms;
};

static const struct error *refresh_if_due(struct visit *visit) {
    struct board *board = visit->board;
    int64_t now_ms = clock_wall_ms();
    if (!refresh_is_ordered(&visit->situation) &&
        now_ms < refresh_due_ms(board, &visit->situation)) {
        return NULL;
    }
    const struct error *error = refresh(board, visit->arena, &visit->situation, &visit->refreshed);
    visit->waits_for_fold = !visit->refreshed;
    if (!error && visit->refreshed) {
        board->settled_ms = now_ms;
    }
    return error;
}

/* Sweeps even when the rest fails: that may be for want of the memory which it frees. */
static const struct error *work(struct visit *visit) {
    struct board *board = visit->board;
    const struct error *error = situation_read(board, visit->arena, &visit->situation);
    error = error ? error : refresh_if_due(visit);
    error = error ? error : fold_if_due(board, visit->arena, &visit->situation);
    const struct error *sweep_error =
        ledger_sweep(board->mirror.shelf, visit->arena, &visit->sweep_in_ms);
    return error ? error : sweep_error;
}

static const struct error *retire_marks(struct visit *visit, struct outlook *outlook) {
    struct board *board = visit->board;
    bool at_rest = visit->refreshed && visit->sweep_in_ms < 0 && group_size(&board->fold) == 0;
    return roster_retire(board->workshop->roster, visit->arena, board->source.board_id,
                         at_rest ? MAX(visit->began_us - MARK_LEASE_MS * INT64_C(1000), 0) : 0,
                         visit->waits_for_fold ? 0 : visit->began_us, &outlook->active);
}

static int64_t next_visit_ms(const struct visit *visit, bool active) {
    bool refreshes = active && !visit->waits_for_fold;
    int64_t refresh_ms = refreshes ? refresh_due_ms(visit->board, &visit->situation) : NEVER;
    int64_t sweep_ms = visit->sweep_in_ms < 0 ? NEVER : clock_wall_ms() + visit->sweep_in_ms;
    int64_t check_ms = visit->waits_for_fold ? clock_wall_ms() + SECOND_MS : NEVER;
    return MIN(MIN(refresh_ms, sweep_ms), check_ms);
}

static const struct error *attend(struct visit *visit, struct outlook *outlook) {
    struct board *board = visit->board;
    const struct error *error = board_describe(board, visit->arena);
    if (error && error->reason == REASON_BOARD_NOT_FOUND) {
        return roster_retire(board->workshop->roster, visit->arena, board->source.board_id,
                             visit->began_us, visit->began_us, &outlook->active);
    }
    error = error ? error : work(visit);
    error = error ? error : retire_marks(visit, outlook);
    if (!error) {
        outlook->next_ms = next_visit_ms(visit, outlook->active);
    }
    return error;
}

struct outlook visit(struct board *board) {
    struct visit visit = {board, arena_new(), .began_us = roster_time_us(board->workshop->roster)};
    struct outlook outlook = {.next_ms = NEVER};
    const struct error *error = attend(&visit, &outlook);
    if (error) {
        bool harmless = board_handle_error(board, visit.arena, error,
                                           visit.situation.published.manifest.base.id,
                                           visit.situation.orders.asked);
        outlook = (struct outlook){.failed = !harmless,
                                   .outage = error->code == CODE_UNAVAILABLE,
                                   .active = true,
                                   .next_ms = clock_wall_ms()};
    }
    arena_free(visit.arena);
    return outlook;
}

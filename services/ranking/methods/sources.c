#include "ranking/methods/sources.h"

#include "base/limits.h"
#include "ranking/boards/registry.h"

const struct error *source_read_subject(struct arena *arena, ProtobufCBinaryData field,
                                        struct subject *subject) {
    return subject_decode(arena, bytes_of_field(field), subject)
               ? nullptr
               : error_new(arena, REASON_INVALID_ARGUMENT, "subject is not one");
}

const struct error *source_open(struct rpc_call *call, ProtobufCBinaryData field, enum trust trust,
                                struct subject *subject, struct edition *edition) {
    struct board *board = nullptr;
    const struct error *error = source_read_subject(call->arena, field, subject);
    if (!error && subject->period == WHOLE_BOARD) {
        return error_new(call->arena, REASON_INVALID_ARGUMENT, "subject is not a period");
    }
    error =
        error ? error : boards_find_subject(call->context, call->arena, *subject, trust, &board);
    *edition = board ? edition_open(call->context, call->arena, board,
                                    board_period_labelled(board, subject->period))
                     : (struct edition){};
    return error;
}

const struct error *source_plan(const struct edition *edition, struct arena *arena,
                                struct plan *plan) {
    *plan = (struct plan){ARENA_NEW(arena, struct share, 0), 0};
    return edition->board->definition->rollup
               ? plan_make(edition->boards, arena, edition->board, edition->period, plan)
               : nullptr;
}

const struct error *source_unfinal_periods(const struct share *share, struct arena *arena,
                                           int64_t from_ms, struct labels *labels) {
    const struct board *source = share->source;
    /* A change of the clocks can add an hour. */
    const size_t most = LIMIT_ROLLUP_PERIODS + 2;
    *labels = (struct labels){arena_alloc(arena, most * sizeof *labels->at), 0};
    int64_t end_ms = MIN(share->last.end_ms, source->cadence.end_time_ms);
    int64_t ms = MAX(MAX(share->first.start_ms, source->cadence.start_time_ms), from_ms);
    while (share->first.label <= share->last.label && ms < end_ms && labels->count < most) {
        struct period period = period_at(&source->calendar, ms);
        labels->at[labels->count++] = period.label;
        ms = period.end_ms;
    }
    return registry_drop_finals(source->store.redis, arena, source->store.incarnation, labels);
}

const struct error *source_open_until(const struct plan *plan, struct arena *arena, int64_t *ms) {
    const struct error *error = nullptr;
    *ms = 0;
    for (size_t i = 0; !error && i < plan->count; i++) {
        struct labels open;
        error = source_unfinal_periods(&plan->shares[i], arena, clock_wall_ms(), &open);
        if (open.count > 0) {
            int64_t label = open.at[open.count - 1];
            *ms = MAX(*ms, board_period_labelled(plan->shares[i].source, label).end_ms);
        }
    }
    return error;
}

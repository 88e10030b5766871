#include "ranking/members/moderation.h"

#include "ranking/boards/registry.h"
#include "ranking/editions/herald.h"
#include "ranking/editions/rows.h"
#include "ranking/store/bans.h"

const struct error *moderation_remove(const struct edition *edition, struct arena *arena,
                                      struct bytes member, bool *removed) {
    struct adjusted adjusted = {};
    const struct error *error =
        scores_adjust(edition->scores, arena, member, ADJUST_REMOVE, &adjusted);
    *removed = adjusted.changed;
    if (adjusted.closed) {
        return error_new(arena, REASON_PERIOD_CLOSED,
                         "at is in a period that is final; use AmendFinal");
    }
    return *removed ? error_after_writing(arena, herald_hurry(edition, arena)) : error;
}

static const struct error *follow_ban(void *context, struct arena *arena,
                                      const struct edition *edition) {
    struct live_row row = {.row.member = *(struct bytes *)context};
    bool is_rollup = edition->board->definition->rollup;
    const struct error *error = is_rollup ? edition_get(edition, arena, &row, 1) : nullptr;
    struct adjusted adjusted = {};
    if (!error && (!is_rollup || row.exists || row.hidden)) {
        error = scores_adjust(edition->scores, arena, row.row.member,
                              is_rollup ? ADJUST_LOG : ADJUST_FOLLOW_BAN, &adjusted);
    }
    return adjusted.changed ? herald_hurry(edition, arena) : error;
}

static const struct error *follow_ban_in(struct boards *boards, struct arena *arena,
                                         struct board *board, struct bytes member) {
    struct labels labels;
    const struct error *error =
        registry_list_unfinal(boards->redis, arena, board->store.incarnation, &labels);
    return error ? error : edition_for_each(boards, arena, board, &labels, follow_ban, &member);
}

/* The ban comes first: a period that is enrolled too late to be listed takes it from there. */
const struct error *moderation_ban(struct boards *boards, struct arena *arena, struct board *board,
                                   struct bytes member, bool banned) {
    const struct error *error = bans_set(board->store, arena, member, banned);
    error = error ? error : follow_ban_in(boards, arena, board, member);
    for (size_t i = 0; !error && i < board->record->n_rollup_ids; i++) {
        struct board *rollup = nullptr;
        error = boards_find(boards, arena, board->record->rollup_ids[i], TRUST_LEASE, &rollup);
        error = rollup ? follow_ban_in(boards, arena, rollup, member) : error;
    }
    return error;
}

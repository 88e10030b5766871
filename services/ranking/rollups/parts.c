#include "ranking/rollups/parts.h"

#include "ranking/boards/registry.h"

static const struct error *add_parts(const struct edition *edition, struct arena *arena,
                                     const struct share *share, GArray *parts) {
    struct labels labels = {&(int64_t){}, share->first.label <= share->last.label};
    const struct error *error = nullptr;
    if (board_is_periodic(share->source)) {
        error = registry_list(edition->boards->redis, arena, share->source->store.incarnation,
                              share->first.label, share->last.label, SIZE_MAX, &labels);
    }
    for (size_t i = 0; i < labels.count; i++) {
        struct edition source = edition_open(edition->boards, arena, share->source,
                                             (struct period){.label = labels.at[i]});
        struct part part = {source.state->subject, source.scores, share->source->store.directions,
                            share_weight(share, arena, labels.at[i])};
        g_array_append_vals(parts, &part, part.weight != 0);
    }
    return error;
}

const struct error *parts_open(const struct edition *edition, struct arena *arena,
                               struct parts *parts) {
    struct plan plan;
    const struct error *error =
        plan_make(edition->boards, arena, edition->board, edition->period, &plan);
    GArray *found = arena_array(arena, sizeof(struct part));
    parts->boards = ARENA_NEW(arena, struct store, plan.count + 1);
    parts->boards[0] = edition->board->store;
    parts->board_count = plan.count + 1;
    for (size_t i = 0; !error && i < plan.count; i++) {
        parts->boards[i + 1] = plan.shares[i].source->store;
        error = add_parts(edition, arena, &plan.shares[i], found);
    }
    parts->at = (void *)found->data;
    parts->count = found->len;
    return error;
}

static bool is_better(struct directions directions, const struct tally *a, const struct tally *b) {
    if (a->score != b->score) {
        return (a->score < b->score) == directions.score_ascending;
    }
    if (a->subscore != b->subscore) {
        return (a->subscore < b->subscore) == directions.subscore_ascending;
    }
    return a->time_ms < b->time_ms;
}

void tally_add(struct tally *tally, const struct board *rollup, const struct part *part,
               const struct row *row) {
    struct standing standing = row_standing(part->directions, row);
    struct tally one = {(wide_int)standing.score * part->weight, standing.subscore,
                        standing.time_ms, part};
    if (!tally->origin) {
        *tally = one;
    } else if (rollup->definition->rollup->aggregate == RANKFEED__V1__AGGREGATE__AGGREGATE_BEST) {
        *tally = is_better(rollup->store.directions, &one, tally) ? one : *tally;
    } else {
        tally->score += one.score;
        tally->subscore += one.subscore;
        tally->origin = one.time_ms > tally->time_ms ? part : tally->origin;
        tally->time_ms = MAX(tally->time_ms, one.time_ms);
    }
}

static int64_t saturate(wide_int number) {
    return (int64_t)CLAMP(number, INT64_MIN, INT64_MAX);
}

struct row tally_row(const struct tally *tally, const struct board *rollup, struct bytes member) {
    int64_t divisor = rollup->definition->rollup->divisor;
    struct standing standing = {saturate(divisor == 1 ? tally->score : tally->score / divisor),
                                saturate(tally->subscore), tally->time_ms};
    return row_make(rollup->store.directions, standing, member);
}

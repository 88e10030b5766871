#include "ranking/rollups/plan.h"

#include "ranking/boards/registry.h"
#include "rpc/message.h"

struct share share_of(const struct board *rollup, struct period period, struct board *source,
                      const Rankfeed__V1__RollupSource *terms) {
    const struct calendar *calendar = &source->calendar;
    struct share share = {source, terms, .last = period_at(calendar, period.end_ms - 1)};
    share.first = terms->last_periods ? period_before(calendar, share.last, terms->last_periods - 1)
                                      : period_at(calendar, period.start_ms);
    if (period.start_ms >= rollup->cadence.end_time_ms ||
        period.end_ms <= rollup->cadence.start_time_ms) {
        share.first.label = share.last.label + 1;
    }
    return share;
}

static bool boost_is_in(struct arena *arena, const Rankfeed__V1__Boost *boost,
                        struct period period) {
    int64_t ms = 0;
    message_read_timestamp(arena, "", boost->at, &ms);
    return period_holds(period, ms);
}

int64_t share_weight(const struct share *share, struct arena *arena, int64_t label) {
    const Rankfeed__V1__RollupSource *terms = share->terms;
    struct period period =
        terms->n_boosts ? period_labelled(&share->source->calendar, label) : (struct period){};
    for (size_t i = 0; i < terms->n_boosts; i++) {
        if (boost_is_in(arena, terms->boosts[i], period)) {
            return terms->boosts[i]->weight;
        }
    }
    return terms->weight;
}

const struct error *plan_make(struct boards *boards, struct arena *arena,
                              const struct board *rollup, struct period period, struct plan *plan) {
    const Rankfeed__V1__Rollup *definition = rollup->definition->rollup;
    *plan = (struct plan){arena_alloc(arena, definition->n_sources * sizeof *plan->shares), 0};
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < definition->n_sources; i++) {
        struct subject subject = {rollup->record->source_incarnations[i],
                                  .board_id = definition->sources[i]->board_id};
        struct board *source = nullptr;
        error = boards_find_subject(boards, arena, subject, TRUST_LEASE, &source);
        if (source) {
            plan->shares[plan->count++] = share_of(rollup, period, source, definition->sources[i]);
        }
    }
    return error;
}

static uint64_t mix(uint64_t hash, int64_t number) {
    char bytes[sizeof number];
    bytes_put_number(bytes, (uint64_t)number, sizeof bytes);
    return bytes_hash((struct bytes){bytes, sizeof bytes}, hash);
}

uint64_t plan_recipe(const struct plan *plan, struct arena *arena) {
    uint64_t hash = 0;
    for (const struct share *share = plan->shares; share < plan->shares + plan->count; share++) {
        hash = mix(mix(mix(hash, share->first.label), share->last.label), share->terms->weight);
        struct period whole = {0, share->first.start_ms, share->last.end_ms};
        for (size_t i = 0; i < share->terms->n_boosts; i++) {
            const Rankfeed__V1__Boost *boost = share->terms->boosts[i];
            if (boost_is_in(arena, boost, whole)) {
                hash = mix(mix(hash, boost->at->seconds), boost->weight);
            }
        }
    }
    return hash;
}

/* Where the source's period lies: before the rollup's window (-1), in it (0), or after it. */
static int place_in_window(const struct edition *edition, const struct board *rollup,
                           struct period period) {
    const Rankfeed__V1__Rollup *definition = rollup->definition->rollup;
    int place = -1;
    for (size_t i = 0; place != 0 && i < definition->n_sources; i++) {
        if (rollup->record->source_incarnations[i] == edition->board->store.incarnation) {
            struct share share = share_of(rollup, period, edition->board, definition->sources[i]);
            if (edition->period.label >= share.first.label) {
                place = edition->period.label > share.last.label;
            }
        }
    }
    return place;
}

static void list_drawing(const struct edition *edition, struct board *rollup, GArray *labels) {
    /* A write may name a time up to a minute ahead. */
    int64_t horizon_ms = MIN(clock_wall_ms() + MINUTE_MS, rollup->cadence.end_time_ms - 1);
    for (int64_t ms = MAX(edition->period.start_ms, rollup->cadence.start_time_ms);
         ms <= horizon_ms;) {
        struct period period = board_period_at(rollup, ms);
        int place = place_in_window(edition, rollup, period);
        g_array_append_vals(labels, &period.label, place == 0);
        ms = place < 0 ? NEVER_MS : period.end_ms;
    }
}

static const struct error *add_fed(const struct edition *edition, struct arena *arena,
                                   struct board *rollup, GArray *fed) {
    struct redis *redis = edition->boards->redis;
    g_autoptr(GArray) drawing = g_array_new(FALSE, FALSE, sizeof(int64_t));
    struct labels labels = {};
    const struct error *error = nullptr;
    if (board_is_periodic(edition->board)) {
        list_drawing(edition, rollup, drawing);
        labels = (struct labels){(void *)drawing->data, drawing->len};
        error = registry_drop_finals(redis, arena, rollup->store.incarnation, &labels);
    } else {
        /* It feeds them all, and tending the rollup enrolls each as it begins. */
        error = registry_list_unfinal(redis, arena, rollup->store.incarnation, &labels);
    }
    for (size_t i = 0; !error && i < labels.count; i++) {
        struct fed_period period = {rollup, board_period_labelled(rollup, labels.at[i])};
        g_array_append_vals(fed, &period, clock_wall_ms() < board_expiry_ms(rollup, period.period));
    }
    return error;
}

const struct error *plan_fed_periods(const struct edition *edition, struct arena *arena,
                                     struct fed_periods *fed) {
    const BoardRecord *record = edition->board->record;
    GArray *found = arena_array(arena, sizeof(struct fed_period));
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < record->n_rollup_ids; i++) {
        struct board *rollup = nullptr;
        error = boards_find(edition->boards, arena, record->rollup_ids[i], TRUST_LEASE, &rollup);
        if (rollup && rollup->definition->rollup) {
            error = add_fed(edition, arena, rollup, found);
        }
    }
    *fed = (struct fed_periods){(void *)found->data, found->len};
    return error;
}

#include "ranking/upkeep/rules.h"

#include "base/limits.h"
#include "ranking/boards/registry.h"
#include "ranking/rollups/plan.h"
#include "ranking/upkeep/tend.h"
#include "rpc/message.h"

/* A rollup, and one of its sources. Each fault is the end of a sentence, or null. */
struct pair {
    struct board *rollup;
    struct board *source;
    const Rankfeed__V1__RollupSource *terms;
};

static bool is_boundary(const struct board *source, int64_t ms) {
    return period_at(&source->calendar, ms).start_ms == ms;
}

static const char *period_fault(struct pair pair) {
    const Rankfeed__V1__Board *rollup = pair.rollup->definition;
    const Cadence *bounds = &pair.rollup->cadence;
    if (!board_is_periodic(pair.source)) {
        return pair.terms->last_periods ? "it has no periods, so last_periods must be unset"
                                        : nullptr;
    }
    if (*rollup->time_zone && strcmp(rollup->time_zone, pair.source->definition->time_zone) != 0) {
        return "it has another time_zone";
    }
    if (board_is_periodic(pair.rollup) &&
        !calendar_nests(&pair.source->calendar, &pair.rollup->calendar)) {
        return "its periods do not nest in the rollup's";
    }
    if (!board_is_periodic(pair.rollup) &&
        (!rollup->end_time || (!rollup->start_time && !pair.terms->last_periods))) {
        return "it is periodic, so a rollup without a period needs a start_time and an end_time";
    }
    if ((bounds->start_time_ms > pair.source->cadence.start_time_ms && !pair.terms->last_periods &&
         !is_boundary(pair.source, bounds->start_time_ms)) ||
        (bounds->end_time_ms < pair.source->cadence.end_time_ms &&
         !is_boundary(pair.source, bounds->end_time_ms))) {
        return "the rollup's start_time or end_time falls inside one of its periods";
    }
    return nullptr;
}

static const char *boost_fault(struct pair pair, struct arena *arena) {
    g_autoptr(GHashTable) labels = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < pair.terms->n_boosts; i++) {
        int64_t *label = ARENA_NEW(arena, int64_t, 1);
        message_read_timestamp(arena, "", pair.terms->boosts[i]->at, label);
        *label = period_at(&pair.source->calendar, *label).label;
        if (!g_hash_table_add(labels, label)) {
            return "two boosts are in the same period";
        }
    }
    return nullptr;
}

static const char *fault_of(struct pair pair, struct arena *arena) {
    if (pair.source->definition->rollup) {
        return "it is a rollup itself";
    }
    if (pair.source->definition->decimals != pair.rollup->definition->decimals) {
        return "it has other decimals";
    }
    if (pair.rollup->definition->finalize_after && !board_is_periodic(pair.source) &&
        !pair.source->definition->end_time) {
        return "it never ends, so the rollup's finalize_after could never apply";
    }
    const char *fault = period_fault(pair);
    return fault ? fault : boost_fault(pair, arena);
}

/* How many of the source's periods one of the rollup's may draw on, give or take one. */
static int64_t periods_drawn(struct pair pair) {
    if (!board_is_periodic(pair.source) || pair.terms->last_periods) {
        return MAX(pair.terms->last_periods, 1);
    }
    const Cadence *bounds = &pair.rollup->cadence;
    int64_t span_ms = board_is_periodic(pair.rollup) ? period_longest_ms(pair.rollup->calendar.kind)
                                                     : bounds->end_time_ms - bounds->start_time_ms;
    int64_t each_ms = period_longest_ms(pair.source->calendar.kind);
    return (span_ms + each_ms - 1) / each_ms;
}

/* How long after the end of a source's period the rollup may still need it. */
static int64_t needed_for_ms(struct pair pair) {
    int64_t lag_ms = 0;
    if (board_is_periodic(pair.source)) {
        lag_ms = (periods_drawn(pair) - 1) * period_longest_ms(pair.source->calendar.kind);
    } else {
        int64_t end_ms = pair.rollup->cadence.end_time_ms;
        lag_ms = end_ms == NEVER_MS ? NEVER_MS : MAX(end_ms - pair.source->cadence.end_time_ms, 0);
    }
    return time_plus(lag_ms, MIN(pair.rollup->finalize_after_ms, pair.rollup->retention_ms));
}

static bool expires_too_soon(struct pair pair) {
    bool ends = board_is_periodic(pair.source) || pair.source->definition->end_time;
    return ends && pair.source->retention_ms < needed_for_ms(pair);
}

/* Whether every period that the rollup will ever have is final. */
static const struct error *is_done(struct boards *boards, struct arena *arena, struct board *rollup,
                                   bool *done) {
    struct labels unfinal = {&(int64_t){}, 1};
    int64_t now_ms = clock_wall_ms();
    bool over = !board_is_periodic(rollup);
    const struct error *error = !over && now_ms >= rollup->cadence.end_time_ms
                                    ? tend_has_finished(boards, arena, rollup, &over)
                                    : nullptr;
    error = error ? error
            : board_is_periodic(rollup)
                ? registry_list_unfinal(boards->redis, arena, rollup->store.incarnation, &unfinal)
                : registry_drop_finals(boards->redis, arena, rollup->store.incarnation, &unfinal);
    *done = (over && unfinal.count == 0) ||
            now_ms >= time_plus(rollup->cadence.end_time_ms, rollup->retention_ms);
    return error;
}

static const struct error *check_pair(struct boards *boards, struct arena *arena, struct pair pair,
                                      enum reason reason) {
    const char *fault = pair.source ? fault_of(pair, arena) : nullptr;
    if (!fault && (!pair.source || expires_too_soon(pair))) {
        bool done = false;
        const struct error *error = is_done(boards, arena, pair.rollup, &done);
        if (error || done) {
            return error;
        }
        fault = pair.source ? "its retention would shrink a period that is not final; lengthen it, "
                              "or give the rollup a finalize_after or a retention"
                            : "deleting it would shrink a period that is not final";
    }
    return fault ? error_new(arena, reason, "rollup \"%s\" and its source \"%s\": %s",
                             pair.rollup->id, pair.terms->board_id, fault)
                 : nullptr;
}

const struct error *rules_check_rollup(struct boards *boards, struct arena *arena,
                                       struct board *rollup, struct board *const *sources) {
    const Rankfeed__V1__Rollup *definition = rollup->definition->rollup;
    const struct error *error = nullptr;
    int64_t periods = 0;
    for (size_t i = 0; !error && i < definition->n_sources; i++) {
        struct pair pair = {rollup, sources[i], definition->sources[i]};
        error = check_pair(boards, arena, pair, REASON_INVALID_ARGUMENT);
        periods += error || !pair.source ? 0 : periods_drawn(pair);
    }
    if (!error && periods > LIMIT_ROLLUP_PERIODS) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "board.rollup would draw on more than %d periods at once",
                         LIMIT_ROLLUP_PERIODS);
    }
    return error;
}

const struct error *rules_check_source(struct boards *boards, struct arena *arena,
                                       struct board *rollup, const struct board *source,
                                       struct board *changed) {
    const Rankfeed__V1__Rollup *definition = rollup->definition->rollup;
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < definition->n_sources; i++) {
        if (rollup->record->source_incarnations[i] == source->store.incarnation) {
            error =
                check_pair(boards, arena, (struct pair){rollup, changed, definition->sources[i]},
                           REASON_ROLLUP_NEEDS_SOURCE);
        }
    }
    return error;
}

/* A final goes at its own time, even if the retention has been lengthened since. */
static const struct error *find_kept_from(struct arena *arena, const struct board *source,
                                          int64_t *kept_ms) {
    struct labels purged;
    const struct error *error =
        registry_last_purged(source->store.redis, arena, source->store.incarnation, &purged);
    *kept_ms = board_kept_from_ms(source);
    if (purged.count > 0) {
        *kept_ms = MAX(*kept_ms, period_labelled(&source->calendar, purged.at[0]).end_ms);
    }
    return error;
}

const struct error *rules_first_whole(struct arena *arena, struct board *rollup,
                                      struct board *const *sources, int64_t *start_ms) {
    const Rankfeed__V1__Rollup *definition = rollup->definition->rollup;
    for (size_t i = 0; i < definition->n_sources; i++) {
        int64_t kept_ms = 0;
        const struct error *error = find_kept_from(arena, sources[i], &kept_ms);
        if (error) {
            return error;
        }
        if (kept_ms <= sources[i]->cadence.start_time_ms) {
            continue;
        }
        struct period period = board_period_near(rollup, MIN(kept_ms, clock_wall_ms()));
        while (share_of(rollup, period, sources[i], definition->sources[i]).first.start_ms <
               kept_ms) {
            if (kept_ms == NEVER_MS || period.end_ms >= rollup->cadence.end_time_ms) {
                return error_new(arena, REASON_INVALID_ARGUMENT,
                                 "board.rollup.sources[%zu] has periods that the rollup needs, but "
                                 "that are past its retention",
                                 i);
            }
            period = board_period_at(rollup, period.end_ms);
        }
        *start_ms = board_is_periodic(rollup)
                        ? MAX(*start_ms, period_labelled(&rollup->calendar, period.label).start_ms)
                        : *start_ms;
    }
    return nullptr;
}

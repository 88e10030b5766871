#include "scheduler/visit.h"

#include "scheduler/blanking.h"
#include "scheduler/finals.h"
#include "scheduler/fold.h"
#include "scheduler/ledger.h"
#include "scheduler/refresh.h"

#include "scheduler/register.h"
#include "scheduler/scrub.h"

enum {
    /* Replicas serve a deleted board until their lease ends. */
    PURGE_DELAY_MS = 2 * MANIFEST_LEASE_MS,
    HELD_RETRY_MS = 10000,
};

struct visit {
    struct edition *edition;
    struct arena *arena;
    int64_t began_us; /* By Redis's clock. */
    struct situation situation;

    bool caught_up; /* With every write before it began. */
    bool waits_for_fold;
    bool gone;
    int64_t alarm_ms;
    int64_t sweep_in_ms;
};

/* Returns whether the time has come, and otherwise sets the alarm for it. */
static bool is_time(struct visit *visit, int64_t ms) {
    bool come = ms <= clock_wall_ms();
    visit->alarm_ms = come ? visit->alarm_ms : MIN(visit->alarm_ms, ms);
    return come;
}

static const struct error *discard(struct visit *visit) {
    struct edition *edition = visit->edition;
    visit->gone = true;
    group_stop(&edition->fold);
    const struct error *error = ledger_discard(edition->mirror.shelf, visit->arena);
    error = error ? error : ledger_sweep(edition->mirror.shelf, visit->arena, &visit->sweep_in_ms);
    return error ? error : mirror_load(&edition->mirror, visit->arena, &(Manifest){});
}

static const struct error *purge(struct visit *visit) {
    const struct source *source = &visit->edition->source;
    bool held = false;
    const struct error *error = fiber_sleep(PURGE_DELAY_MS);
    error = error ? error : source_purge(source, visit->arena, &held);
    if (held) {
        is_time(visit, clock_wall_ms() + HELD_RETRY_MS);
        return nullptr;
    }
    error = error ? error : discard(visit);
    return error ? error : source_forget(source, visit->arena);
}

static const struct error *keep_fresh(struct visit *visit) {
    struct edition *edition = visit->edition;
    struct situation *situation = &visit->situation;
    int64_t now_ms = clock_wall_ms();
    const struct error *error = nullptr;
    visit->caught_up = false;
    if (refresh_is_ordered(edition, situation) || now_ms >= refresh_due_ms(edition, situation)) {
        error = refresh(edition, visit->arena, situation, &visit->caught_up);
        visit->waits_for_fold = !visit->caught_up;
        edition->settled_ms = !error && visit->caught_up ? now_ms : edition->settled_ms;
    }
    error = error ? error : final_abandon(edition, visit->arena, situation);
    error = error ? error : scrub_advance(edition, visit->arena, situation, &visit->alarm_ms);
    return error ? error : fold_if_due(edition, visit->arena, situation);
}

/* Scores that did not give the final are unlikely to at the next try. */
static int64_t next_repair_ms(const struct orders *orders) {
    bool failed = orders->last_error && orders->last_error->reason == REASON_DAMAGED_DATA;
    return failed ? orders->last_error_ms + HOUR_MS : 0;
}

/* Every read of a final checks the erasures that are waiting. But a replica that misses one of
 * its revisions fetches all of it again, so they are kept apart. */
static int64_t blanking_due_ms(const struct published *published) {
    return published->erasing.size > 0 ? published->manifest.base_time_ms + SECOND_MS : NEVER_MS;
}

static const struct error *keep_final(struct visit *visit, Seal seal) {
    struct edition *edition = visit->edition;
    struct situation *situation = &visit->situation;
    const struct error *error = nullptr;
    if (!situation->published.damaged) {
        error = register_add(edition->workshop->redis, visit->arena, &edition->source,
                             &situation->published.manifest);
    }
    /* A node that failed over may have lost the closing of its partitions. */
    if (!error && redis_failover_window_ms(edition->workshop->redis) > 0) {
        source_close(&edition->source, visit->arena, &(struct subject *){nullptr}, &(size_t){});
    }
    if (!error && is_time(visit, seal.expire_ms)) {
        error = purge(visit);
    }
    if (error || visit->gone) {
        return error;
    }
    bool damaged = situation_is_damaged(situation);
    if (damaged && is_time(visit, next_repair_ms(&situation->orders))) {
        return final_repair(edition, visit->arena, situation, &seal);
    }
    if (!situation->published.damaged && is_time(visit, blanking_due_ms(&situation->published))) {
        error = blanking_run(&edition->mirror, visit->arena, &situation->published);
    }
    return damaged && error && error->reason == REASON_SNAPSHOT_UNREADABLE ? nullptr : error;
}

static const struct error *keep(struct visit *visit) {
    struct edition *edition = visit->edition;
    const struct source *source = &edition->source;
    struct situation *situation = &visit->situation;
    Seal seal = situation->published.manifest.seal;
    const struct error *error = nullptr;
    if (situation->published.damaged) {
        error = register_last_seal(edition->workshop->redis, visit->arena, source->subject, &seal);
    }
    int64_t due_ms =
        MAX(situation->orders.closing ? 0 : source->finalize_ms, source->sources_end_ms);
    if (!error && seal.version == 0 && is_time(visit, due_ms)) {
        error = final_make(edition, visit->arena, situation);
        seal = situation->published.manifest.seal;
    }
    if (error && error->reason == REASON_PERIOD_NOT_KEPT) {
        return discard(visit);
    }
    if (!error && seal.version > 0) {
        error = keep_final(visit, seal);
    } else if (!error && is_time(visit, source->expire_ms)) {
        error = purge(visit);
    }
    if (error || visit->gone) {
        return error;
    }
    return seal.version > 0 || source->live
               ? scrub_advance(edition, visit->arena, situation, &visit->alarm_ms)
               : keep_fresh(visit);
}

/* Sweeps even when the rest fails: that may be for want of the memory which it frees. */
static const struct error *work(struct visit *visit) {
    struct edition *edition = visit->edition;
    const struct error *error = source_describe(&edition->source, visit->arena);
    error = error ? error : situation_read(edition->mirror.shelf, visit->arena, &visit->situation);
    if (error || edition->source.fate == FATE_DELETED) {
        return error ? error : purge(visit);
    }
    if (edition->source.fate == FATE_UNKNOWN) {
        /* Requests that came too late are dropped. A snapshot is left: it may be a final. */
        visit->gone = true;
        return visit->situation.published.manifest.version > 0 ? nullptr : discard(visit);
    }
    error = keep(visit);
    const struct error *sweep_error =
        ledger_sweep(edition->mirror.shelf, visit->arena, &visit->sweep_in_ms);
    return error ? error : sweep_error;
}

static const struct error *retire_marks(struct visit *visit, struct outlook *outlook) {
    struct edition *edition = visit->edition;
    bool at_rest = visit->caught_up && visit->sweep_in_ms < 0 && group_size(&edition->fold) == 0;
    int64_t vouched_us = MAX(visit->began_us - MARK_LEASE_MS * INT64_C(1000), 0);
    struct retirement retirement = {.active_until_us = visit->gone ? visit->began_us
                                                       : at_rest   ? vouched_us
                                                                   : 0,
                                    .urgent_until_us = visit->waits_for_fold ? 0 : visit->began_us,
                                    .alarm_ms = visit->gone ? NEVER_MS : visit->alarm_ms};
    return roster_retire(edition->workshop->roster, visit->arena, edition->source.subject,
                         retirement, &outlook->active);
}

static bool is_on_cadence(const struct visit *visit) {
    const struct source *source = &visit->edition->source;
    return !visit->gone && !source->live && source->subject.period != WHOLE_BOARD &&
           !manifest_is_final(&visit->situation.published.manifest);
}

static int64_t fresh_ms(const struct visit *visit) {
    const struct edition *edition = visit->edition;
    return MAX(edition->settled_ms,
               manifest_as_of_ms(&visit->situation.published.manifest, &edition->source.cadence));
}

static int64_t next_visit_ms(const struct visit *visit, bool active) {
    int64_t now_ms = clock_wall_ms();
    int64_t next_ms = visit->waits_for_fold || (active && visit->gone) ? now_ms + SECOND_MS
                      : !active                                        ? NEVER_MS
                      : is_on_cadence(visit) ? refresh_due_ms(visit->edition, &visit->situation)
                                             : now_ms + MARK_LEASE_MS;
    return visit->sweep_in_ms < 0 ? next_ms : MIN(next_ms, now_ms + visit->sweep_in_ms);
}

struct outlook visit(struct edition *edition) {
    struct visit visit = {
        edition,           arena_new(),          roster_time_us(edition->workshop->roster),
        .caught_up = true, .alarm_ms = NEVER_MS, .sweep_in_ms = -1};
    struct outlook outlook = {};
    const struct error *error = edition->source.subject.period == WHOLE_BOARD
                                    ? source_tend(&edition->source, visit.arena, &visit.alarm_ms)
                                    : work(&visit);
    error = error ? error : retire_marks(&visit, &outlook);
    if (error) {
        bool harmless = edition_handle_error(edition, visit.arena, error,
                                             visit.situation.published.manifest.base.id,
                                             visit.situation.orders.asked);
        outlook = (struct outlook){.failed = !harmless,
                                   .outage = error->code == CODE_UNAVAILABLE,
                                   .active = true,
                                   .next_ms = clock_wall_ms()};
    } else {
        outlook.next_ms = next_visit_ms(&visit, outlook.active);
        outlook.fresh_ms = outlook.active && is_on_cadence(&visit) ? fresh_ms(&visit) : 0;
    }
    arena_free(visit.arena);
    return outlook;
}

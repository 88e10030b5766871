#include "scheduler/timetable.h"

#include "base/clock.h"
#include "base/metrics.h"
#include "scheduler/visit.h"

enum {
    /* A visit that takes longer is building or waiting, and makes way for others. */
    MOST_YOUNG_VISITS = 16,
    YOUTH_MS = 100,

    FIRST_RETRY_MS = 1000,
    LONGEST_OUTAGE_RETRY_MS = 2000,
    LONGEST_RETRY_MS = 30000,
    /* An idle edition's copy of its snapshot is kept this long, in case writes resume. */
    REST_MS = 10 * 60 * 1000,
};

struct timetable {
    struct workshop *workshop;
    GHashTable *by_subject;
    GSequence *by_due_time;
    GQueue young_visits;
    struct latch changed;
    struct group background;
};

struct entry {
    struct timetable *timetable;
    struct edition *edition;
    bool active;
    bool resting; /* It is forgotten when it is due. */
    int64_t retry_ms;

    int64_t due_ms;
    int64_t failing_since_ms; /* When the first of a run of failed visits was due, or 0. */
    int64_t fresh_ms;
    GSequenceIter *place; /* Null during a visit. */
    int64_t visited_ms;
    GList young_link; /* Its data is set while it is in the queue. */
    bool marked_during_visit;
    bool urged_during_visit;
};

static unsigned hash_subject(const void *key) {
    const struct subject *subject = key;
    return (unsigned)(subject->incarnation + (uint64_t)subject->period);
}

static int subjects_equal(const void *a, const void *b) {
    const struct subject *first = a;
    const struct subject *second = b;
    return first->incarnation == second->incarnation && first->period == second->period;
}

static int compare_due_times(const void *a, const void *b, void *) {
    int64_t first = ((const struct entry *)a)->due_ms;
    int64_t second = ((const struct entry *)b)->due_ms;
    return (first > second) - (first < second);
}

static void schedule(struct entry *entry, int64_t due_ms) {
    g_clear_pointer(&entry->place, g_sequence_remove);
    entry->resting = due_ms == NEVER_MS;
    entry->due_ms = entry->resting ? clock_wall_ms() + REST_MS : due_ms;
    entry->place =
        g_sequence_insert_sorted(entry->timetable->by_due_time, entry, compare_due_times, nullptr);
    latch_pulse(&entry->timetable->changed);
}

static struct entry *entry_for(struct timetable *timetable, struct subject subject) {
    struct entry *entry = g_hash_table_lookup(timetable->by_subject, &subject);
    if (!entry) {
        entry = g_new0(struct entry, 1);
        entry->timetable = timetable;
        entry->edition = edition_new(timetable->workshop, subject);
        g_hash_table_insert(timetable->by_subject, &entry->edition->source.subject, entry);
        schedule(entry, NEVER_MS);
    }
    return entry;
}

static void free_entry(void *context) {
    struct entry *entry = context;
    edition_free(entry->edition);
    g_free(entry);
}

/* News. */

static void hear(void *timetable, struct subject subject, enum mark mark, int64_t marked_ms) {
    struct entry *entry = entry_for(timetable, subject);
    if (!entry->place) {
        entry->marked_during_visit = true;
        entry->urged_during_visit |= mark == MARK_URGENT;
        return;
    }
    if (!entry->active && mark == MARK_ACTIVE) {
        entry->edition->settled_ms = MAX(entry->edition->settled_ms, marked_ms);
    }
    if (!entry->active || mark == MARK_URGENT) {
        entry->active |= mark == MARK_ACTIVE;
        schedule(entry, MIN(entry->due_ms, clock_wall_ms()));
    }
}

void timetable_check(struct timetable *timetable, struct subject subject) {
    struct entry *entry = entry_for(timetable, subject);
    if (entry->place && entry->resting) {
        schedule(entry, clock_wall_ms());
    }
}

/* Visits. */

static void outgrow(struct entry *entry) {
    if (g_steal_pointer(&entry->young_link.data)) {
        g_queue_unlink(&entry->timetable->young_visits, &entry->young_link);
    }
}

static void run_visit(void *context) {
    struct entry *entry = context;
    int64_t due_ms = entry->due_ms;
    struct outlook outlook = visit(entry->edition);
    outgrow(entry);
    int64_t longest_ms = outlook.outage ? LONGEST_OUTAGE_RETRY_MS : LONGEST_RETRY_MS;
    entry->retry_ms = outlook.failed ? CLAMP(2 * entry->retry_ms, FIRST_RETRY_MS, longest_ms) : 0;
    entry->failing_since_ms = !outlook.failed           ? 0
                              : entry->failing_since_ms ? entry->failing_since_ms
                                                        : due_ms;
    entry->fresh_ms = outlook.failed ? entry->fresh_ms : outlook.fresh_ms;
    entry->active = outlook.active;
    bool again = entry->urged_during_visit || (entry->marked_during_visit && !outlook.active);
    schedule(entry, again            ? clock_wall_ms()
                    : outlook.failed ? clock_wall_ms() + entry->retry_ms
                                     : MAX(outlook.next_ms, clock_wall_ms()));
}

static void start_visit(struct entry *entry) {
    g_clear_pointer(&entry->place, g_sequence_remove);
    entry->visited_ms = clock_steady_ms();
    entry->marked_during_visit = false;
    entry->urged_during_visit = false;
    entry->young_link.data = entry;
    g_queue_push_tail_link(&entry->timetable->young_visits, &entry->young_link);
    group_spawn(&entry->timetable->background, run_visit, entry);
}

static void act_on(struct entry *entry) {
    struct timetable *timetable = entry->timetable;
    struct subject subject = entry->edition->source.subject;
    bool mine = roster_is_mine(timetable->workshop->roster, subject);
    if (mine && !entry->resting) {
        start_visit(entry);
    } else if (group_size(&entry->edition->fold) > 0) {
        entry->active = false;
        schedule(entry, NEVER_MS);
    } else {
        g_sequence_remove(entry->place);
        g_hash_table_remove(timetable->by_subject, &subject);
    }
}

/* Returns how long nothing more can be started. */
static int64_t start_due_visits(struct timetable *timetable) {
    while (!g_sequence_is_empty(timetable->by_due_time)) {
        struct entry *entry = g_sequence_get(g_sequence_get_begin_iter(timetable->by_due_time));
        struct entry *oldest = g_queue_peek_head(&timetable->young_visits);
        bool crowded = timetable->young_visits.length == MOST_YOUNG_VISITS;
        int64_t wait_ms = MAX(entry->due_ms - clock_wall_ms(),
                              crowded ? oldest->visited_ms + YOUTH_MS - clock_steady_ms() : 0);
        if (wait_ms > 0) {
            return MIN(wait_ms, SECOND_MS);
        }
        if (crowded) {
            outgrow(oldest);
        }
        act_on(entry);
    }
    return MINUTE_MS;
}

static void keep_time(void *context) {
    struct timetable *timetable = context;
    for (int64_t wait_ms = 0; !latch_wait_for(&timetable->changed, wait_ms);) {
        wait_ms = start_due_visits(timetable);
    }
}

static void follow_agenda(void *context) {
    struct timetable *timetable = context;
    roster_attend(timetable->workshop->roster, (struct roster_listener){hear, timetable});
}

/* Metrics. */

/* Since the earliest time that is not 0. */
static double seconds_since(const struct timetable *timetable,
                            int64_t (*time_of)(const struct entry *entry)) {
    int64_t now_ms = clock_wall_ms();
    int64_t earliest_ms = now_ms;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, timetable->by_subject);
    for (void *entry = nullptr; g_hash_table_iter_next(&iterator, nullptr, &entry);) {
        earliest_ms = time_of(entry) ? MIN(earliest_ms, time_of(entry)) : earliest_ms;
    }
    return (double)(now_ms - earliest_ms) / SECOND_MS;
}

static int64_t fresh_time(const struct entry *entry) {
    return entry->resting ? 0 : entry->fresh_ms;
}

static int64_t due_time(const struct entry *entry) {
    return entry->failing_since_ms ? entry->failing_since_ms : entry->due_ms;
}

static double oldest_snapshot(const void *timetable) {
    return seconds_since(timetable, fresh_time);
}

static double longest_overdue(const void *timetable) {
    return seconds_since(timetable, due_time);
}

static void stop(void *context) {
    struct timetable *timetable = context;
    group_stop(&timetable->background);
    g_sequence_free(timetable->by_due_time);
    g_hash_table_unref(timetable->by_subject);
    roster_leave(timetable->workshop->roster);
}

struct timetable *timetable_start(struct arena *arena, struct workshop *workshop) {
    struct timetable *timetable = ARENA_NEW(arena, struct timetable, 1);
    timetable->workshop = workshop;
    timetable->by_subject =
        g_hash_table_new_full(hash_subject, subjects_equal, nullptr, free_entry);
    timetable->by_due_time = g_sequence_new(nullptr);
    group_spawn(&timetable->background, keep_time, timetable);
    group_spawn(&timetable->background, follow_agenda, timetable);
    arena_defer(arena, stop, timetable);
    metric_bind(arena, METRIC_SNAPSHOT_AGE, oldest_snapshot, timetable);
    metric_bind(arena, METRIC_SNAPSHOT_OVERDUE, longest_overdue, timetable);
    return timetable;
}

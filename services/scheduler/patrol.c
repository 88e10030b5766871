#include "scheduler/patrol.h"

#include "base/clock.h"

enum {
    SUBJECTS_PER_STEP = 10,
    STEP_MS = 1000,
    SHORTEST_ROUND_MS = 60 * 1000,
};

struct patrol {
    struct workshop *workshop;
    struct timetable *timetable;
    struct group fiber;
    GString *last; /* An encoded subject. */
};

/* Returns whether the round goes on. */
static bool take_step(struct patrol *patrol) {
    struct arena *arena = arena_new();
    struct source *sources = nullptr;
    size_t count = SUBJECTS_PER_STEP;
    const struct error *error =
        source_list(patrol->workshop->ranking, arena,
                    (struct bytes){patrol->last->str, patrol->last->len}, &sources, &count);
    for (size_t i = 0; !error && i < count; i++) {
        struct bytes encoded = subject_encode(arena, sources[i].subject);
        g_string_append_len(g_string_truncate(patrol->last, 0), encoded.data, (gssize)encoded.size);
        if (roster_is_mine(patrol->workshop->roster, sources[i].subject)) {
            timetable_check(patrol->timetable, sources[i].subject);
        }
    }
    arena_free(arena);
    return error || count == SUBJECTS_PER_STEP;
}

static void walk(void *context) {
    struct patrol *patrol = context;
    int64_t round_ms = clock_steady_ms();
    for (int64_t pause_ms = STEP_MS; !fiber_sleep(pause_ms);) {
        pause_ms = STEP_MS;
        if (!take_step(patrol)) {
            pause_ms = MAX(pause_ms, round_ms + SHORTEST_ROUND_MS - clock_steady_ms());
            round_ms = clock_steady_ms() + pause_ms;
            g_string_truncate(patrol->last, 0);
        }
    }
}

static void stop(void *context) {
    struct patrol *patrol = context;
    group_stop(&patrol->fiber);
    g_string_free(patrol->last, TRUE);
}

void patrol_start(struct arena *arena, struct workshop *workshop, struct timetable *timetable) {
    struct patrol *patrol = ARENA_NEW(arena, struct patrol, 1);
    patrol->workshop = workshop;
    patrol->timetable = timetable;
    patrol->last = g_string_new(nullptr);
    group_spawn(&patrol->fiber, walk, patrol);
    arena_defer(arena, stop, patrol);
}

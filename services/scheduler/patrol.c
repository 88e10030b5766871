#include "scheduler/patrol.h"

#include "base/clock.h"
#include "base/limits.h"

enum {
    BOARDS_PER_STEP = 10,
    STEP_MS = 1000,
    SHORTEST_ROUND_MS = 60 * 1000,
};

struct patrol {
    struct workshop *workshop;
    struct timetable *timetable;
    struct group fiber;
    char last_id[LIMIT_ID_BYTES + 1];
};

/* Returns whether the round goes on. */
static bool take_step(struct patrol *patrol) {
    struct arena *arena = arena_new();
    struct source *sources = NULL;
    size_t count = BOARDS_PER_STEP;
    const struct error *error =
        source_list(patrol->workshop->ranking, arena, patrol->last_id, &sources, &count);
    for (size_t i = 0; !error && i < count; i++) {
        g_strlcpy(patrol->last_id, sources[i].board_id, sizeof patrol->last_id);
        if (roster_is_mine(patrol->workshop->roster, patrol->last_id)) {
            timetable_check(patrol->timetable, patrol->last_id);
        }
    }
    arena_free(arena);
    return error || count == BOARDS_PER_STEP;
}

static void walk(void *context) {
    struct patrol *patrol = context;
    int64_t round_ms = clock_steady_ms();
    for (int64_t pause_ms = STEP_MS; !fiber_sleep(pause_ms);) {
        pause_ms = STEP_MS;
        if (!take_step(patrol)) {
            pause_ms = MAX(pause_ms, round_ms + SHORTEST_ROUND_MS - clock_steady_ms());
            round_ms = clock_steady_ms() + pause_ms;
            patrol->last_id[0] = '\0';
        }
    }
}

static void stop(void *patrol) {
    group_stop(&((struct patrol *)patrol)->fiber);
}

void patrol_start(struct arena *arena, struct workshop *workshop, struct timetable *timetable) {
    struct patrol *patrol = ARENA_NEW(arena, struct patrol, 1);
    patrol->workshop = workshop;
    patrol->timetable = timetable;
    group_spawn(&patrol->fiber, walk, patrol);
    arena_defer(arena, stop, patrol);
}

#include "scheduler/lanes.h"

enum {
    LANES_PER_CLASS = 2,
    SMALL_BOARD = 50 * 1000,
    MEDIUM_BOARD = 2 * 1000 * 1000,
};

static void leave(void *context) {
    struct lane_class *class = context;
    class->busy--;
    latch_pulse(&class->freed);
}

const struct error *lanes_enter(struct lanes *lanes, struct arena *arena, size_t members) {
    struct lane_class *class = &lanes->classes[(members > SMALL_BOARD) + (members > MEDIUM_BOARD)];
    while (class->busy == LANES_PER_CLASS) {
        const struct error *error = latch_wait(&class->freed);
        if (error) {
            return error;
        }
    }
    class->busy++;
    arena_defer(arena, leave, class);
    return nullptr;
}

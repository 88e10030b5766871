#include "loop/group.h"
#include "scheduler/lanes.h"
#include "suites.h"

struct builder {
    struct lanes *lanes;
    struct arena *arena;
    size_t members;
    bool entered;
};

static void enter(void *context) {
    struct builder *builder = context;
    builder->entered = !lanes_enter(builder->lanes, builder->arena, builder->members);
}

static void a_small_build_never_waits_for_huge_ones() {
    struct lanes lanes = {};
    struct group group = {};
    struct builder builders[4];
    for (size_t i = 0; i < G_N_ELEMENTS(builders); i++) {
        builders[i] = (struct builder){&lanes, arena_new(), .members = i < 3 ? 10'000'000 : 100};
        group_spawn(&group, enter, &builders[i]);
    }
    loop_finish_turn();
    CU_ASSERT(builders[0].entered && builders[1].entered && !builders[2].entered);
    CU_ASSERT(builders[3].entered);
    arena_free(builders[0].arena);
    group_join(&group);
    CU_ASSERT(builders[2].entered);
    for (size_t i = 1; i < G_N_ELEMENTS(builders); i++) {
        arena_free(builders[i].arena);
    }
}

const struct test lanes_tests[] = {
    TEST(a_small_build_never_waits_for_huge_ones),
    {},
};

#include "loop/group.h"

struct member {
    GList link;
    struct group *group;
    struct fiber *fiber;
    void (*run)(void *context);
    void *context;
};

static void run_member(void *context) {
    g_autofree struct member *member = context;
    member->run(member->context);
    g_queue_unlink(&member->group->members, &member->link);
    latch_pulse(&member->group->member_left);
}

void group_spawn(struct group *group, void (*run)(void *context), void *context) {
    struct member *member = g_new(struct member, 1);
    *member = (struct member){{.data = member}, group, nullptr, run, context};
    member->fiber = fiber_spawn(run_member, member);
    g_queue_push_tail_link(&group->members, &member->link);
    if (group->stopping) {
        fiber_cancel(member->fiber, &error_shutting_down);
    }
}

static void group_cancel(struct group *group, const struct error *why) {
    for (GList *link = group->members.head; link; link = link->next) {
        fiber_cancel(((struct member *)link->data)->fiber, why);
    }
}

void group_each(const struct group *group, void (*visit)(void *context)) {
    for (GList *link = group->members.head; link; link = link->next) {
        visit(((struct member *)link->data)->context);
    }
}

void group_wait_out(struct group *group) {
    while (group_size(group) > 0) {
        latch_wait_out(&group->member_left);
    }
}

void group_join(struct group *group) {
    const struct error *cancelled = nullptr;
    while (!cancelled && group_size(group) > 0) {
        cancelled = latch_wait(&group->member_left);
    }
    group_cancel(group, cancelled);
    group_wait_out(group);
}

void group_stop(struct group *group) {
    group->stopping = true;
    group_cancel(group, &error_shutting_down);
    group_wait_out(group);
    group->stopping = false;
}

void group_run(size_t count, void (*run)(void *context), void *context) {
    struct group group = {};
    for (size_t i = 0; i < count; i++) {
        group_spawn(&group, run, context);
    }
    group_join(&group);
}

struct items {
    struct arena *arena;
    size_t count;
    size_t next;
    group_step *step;
    void *context;
    const struct error *error;
};

static void take_items(void *context) {
    struct items *items = context;
    while (!items->error && items->next < items->count) {
        struct arena *arena = arena_new();
        const struct error *error = items->step(items->context, arena, items->next++);
        items->error = items->error ? items->error : error_copy(items->arena, error);
        arena_free(arena);
    }
}

const struct error *group_for_each(struct arena *arena, size_t count, size_t at_once,
                                   group_step *step, void *context) {
    struct items items = {.arena = arena, .count = count, .step = step, .context = context};
    group_run(MIN(count, at_once), take_items, &items);
    return items.error;
}

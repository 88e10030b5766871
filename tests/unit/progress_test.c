#include "feed/reading/progress.h"
#include "suites.h"

enum { POSTS = 300 };

/* A poller, and the posts that have reached it. Post N has the stamp 2N + 2. */
struct world {
    bool arrived[POSTS];
    int times_given[POSTS];
    struct progress progress;
};

static struct ref horizon_of(const struct world *world, size_t lag) {
    size_t first_missing = 0;
    while (first_missing < POSTS && world->arrived[first_missing]) {
        first_missing++;
    }
    return (struct ref){2 * (MAX(first_missing, lag) - lag) + 1, 0};
}

/* Returns how many it gave. The progress goes through its encoding, as a token's does. */
static size_t poll(struct world *world, size_t size, size_t lag) {
    struct ref refs[POSTS];
    bool given[POSTS];
    struct pending pending = {refs, given, 0};
    for (size_t post = 0; post < POSTS; post++) {
        refs[pending.count] = (struct ref){2 * post + 2, 7};
        pending.count +=
            world->arrived[post] && ref_newer(refs[pending.count], world->progress.settled);
    }
    progress_recognize(&world->progress, pending);
    size_t count = 0;
    for (size_t i = 0; i < pending.count && count < size; i++) {
        count += !given[i];
        world->times_given[refs[i].stamp / 2 - 1] += !given[i];
        given[i] = true;
    }
    struct progress next = progress_after(world->progress.settled, pending, horizon_of(world, lag));
    CU_ASSERT(progress_decode(progress_encode(test_arena(), &next), &world->progress));
    return count;
}

static int most_times_given(const struct world *world) {
    int most = 0;
    for (size_t post = 0; post < POSTS; post++) {
        CU_ASSERT(world->times_given[post] > 0);
        most = MAX(most, world->times_given[post]);
    }
    return most;
}

static void shuffle(size_t *order, size_t reach, GRand *random) {
    for (size_t i = 0; i < POSTS; i++) {
        size_t other = i - (size_t)g_rand_int_range(random, 0, (gint32)MIN(i, reach) + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

static void one_late_post_between_polls_is_given_alone() {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t order[POSTS] = {};
    shuffle(order, POSTS, random);
    struct world world = {};
    for (size_t i = 0; i < POSTS; i++) {
        world.arrived[order[i]] = true;
        CU_ASSERT_EQUAL(poll(&world, 5, 20), 1);
    }
    CU_ASSERT_EQUAL(most_times_given(&world), 1);
}

static void posts_in_any_order_are_all_given_and_then_no_more() {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (size_t round = 0; round < 60; round++) {
        size_t order[POSTS] = {};
        size_t reach = round % 6 * 40;
        size_t size = 1 + round % 7;
        size_t lag = round % 5 * 100;
        shuffle(order, reach, random);
        struct world world = {};
        for (size_t i = 0; i < POSTS; i++) {
            world.arrived[order[i]] = true;
            if (g_rand_int_range(random, 0, 8) == 0) {
                poll(&world, size, lag);
            }
        }
        size_t polls = 0;
        while (poll(&world, size, lag) > 0 && polls <= POSTS) {
            polls++;
        }
        CU_ASSERT(polls <= POSTS);
        CU_ASSERT(most_times_given(&world) == 1 || reach > 0);
    }
}

const struct test progress_tests[] = {
    TEST(one_late_post_between_polls_is_given_alone),
    TEST(posts_in_any_order_are_all_given_and_then_no_more),
    {},
};

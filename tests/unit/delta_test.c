#include "lists.h"
#include "rank/splice.h"
#include "snapshot/delta.h"
#include "suites.h"

struct history {
    GRand *random;
    struct live_row *members;
    size_t count;
    const struct list *base;
    struct edits sum;
};

static struct model model_of(const struct history *history) {
    struct model model = {ARENA_NEW(test_arena(), struct row, history->count), 0};
    for (size_t i = 0; i < history->count; i++) {
        if (history->members[i].exists) {
            model.rows[model.count++] = history->members[i].row;
        }
    }
    model_sort(model);
    return model;
}

/* Members begin in order, so a stretch of them is a long run of removed rows. */
static struct history history_new(GRand *random, size_t count) {
    struct history history = {random, ARENA_NEW(test_arena(), struct live_row, count),
                              .count = count};
    for (size_t i = 0; i < count; i++) {
        history.members[i].row =
            test_row(-(int64_t)i / 3, 0, 0, bytes_decimal(test_arena(), i).data);
        history.members[i].exists = g_rand_int_range(random, 0, 8) > 0;
    }
    history.base = memory_base_build(model_of(&history));
    return history;
}

static const struct list *current_list(struct history *history) {
    edits_index(&history->sum, test_arena());
    struct edits *edits = arena_copy(test_arena(), &history->sum, sizeof *edits);
    return overlay_open(test_arena(), history->base, edits);
}

static size_t change_a_stretch(struct history *history, struct live_row *changed) {
    GRand *random = history->random;
    int first = g_rand_int_range(random, 0, (int)history->count);
    int end = g_rand_int_range(random, first, (int)history->count) + 1;
    double share = g_rand_boolean(random) ? 1 : g_rand_double(random) / 4;
    int spread = g_rand_boolean(random) ? 2 : (int)history->count;
    size_t count = 0;
    for (struct live_row *member = history->members + first; member < history->members + end;
         member++) {
        if (g_rand_double(random) < share) {
            member->exists = g_rand_int_range(random, 0, 5) > 0;
            member->row =
                test_row(-g_rand_int_range(random, 0, spread), 0, 0, member->row.member.data);
            changed[count++] = *member;
        }
    }
    return count;
}

static struct bytes next_delta(struct history *history) {
    struct live_row *changed = ARENA_NEW(test_arena(), struct live_row, history->count);
    size_t count = change_a_stretch(history, changed);
    struct edits edits;
    CU_ASSERT_PTR_NULL(
        splice_diff(test_arena(), current_list(history), TIES_DENSE, changed, count, &edits));
    return delta_encode(test_arena(), &edits);
}

static void stored_deltas_add_up_to_the_model() {
    for (guint32 seed = 0; seed < 60; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct history history = history_new(random, seed % 6 ? 40 : 3000);
        for (int step = 0; step < 8; step++) {
            struct edits delta;
            CU_ASSERT(delta_decode(next_delta(&history), test_arena(), test_arena(), &delta));
            history.sum = edits_compose(test_arena(), &history.sum, &delta);
            assert_list_matches(current_list(&history), model_of(&history), random, 60);
        }
    }
}

static void a_cut_delta_is_refused() {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    struct history history = history_new(random, 200);
    struct bytes whole = next_delta(&history);
    for (size_t size = 1; size < whole.size / 2; size++) {
        g_autofree char *cut = g_memdup2(whole.data, size);
        CU_ASSERT_FALSE(
            delta_decode((struct bytes){cut, size}, test_arena(), test_arena(), &(struct edits){}));
    }
}

const struct test delta_tests[] = {
    TEST(stored_deltas_add_up_to_the_model),
    TEST(a_cut_delta_is_refused),
    {},
};

#include "lists.h"
#include "rank/splice.h"
#include "rank/window.h"
#include "suites.h"

static void rows_and_their_encodings_sort_alike() {
    const struct row rows[] = {
        test_row(INT64_MAX, 0, 0, "z"), test_row(1, 9, 5, "z"),  test_row(1, 0, -5, "z"),
        test_row(1, 0, 5, "a"),         test_row(1, 0, 5, "ab"), test_row(1, 0, 5, "민수"),
        test_row(0, 0, 0, "a"),         test_row(-1, 0, 0, "a"), test_row(INT64_MIN, 0, 0, "a"),
    };
    for (size_t i = 1; i < G_N_ELEMENTS(rows); i++) {
        struct bytes encoded = row_encode(test_arena(), &rows[i]);
        struct row decoded;
        CU_ASSERT(row_compare(&rows[i - 1], &rows[i]) < 0);
        CU_ASSERT(bytes_compare(row_encode(test_arena(), &rows[i - 1]), encoded) < 0);
        CU_ASSERT(row_decode(encoded, &decoded) && row_compare(&decoded, &rows[i]) == 0);
    }
}

static void a_window_is_centred_and_slides() {
    /* Members, size, my rank; then the first and last rank shown. */
    const int cases[][5] = {{10, 4, 1, 1, 4},   {10, 4, 2, 1, 4}, {10, 4, 6, 5, 8},
                            {10, 4, 10, 7, 10}, {4, 10, 3, 1, 4}, {3, 1, 2, 2, 2},
                            {3, 2, 2, 2, 3}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct window window = window_around(cases[i][0], cases[i][2] - 1, (size_t)cases[i][1]);
        CU_ASSERT_EQUAL(window.first + 1, cases[i][3]);
        CU_ASSERT_EQUAL(window.first + (int64_t)window.count, cases[i][4]);
    }
}

enum { MEMBERS = 24 };

static void change_at_random(struct live_row *member, GRand *random) {
    member->exists = g_rand_int_range(random, 0, 4) > 0;
    member->row = test_row(g_rand_int_range(random, 0, 4), 0, g_rand_int_range(random, 0, 2),
                           member->row.member.data);
}

static struct model model_of(const struct live_row *members) {
    struct model model = {ARENA_NEW(test_arena(), struct row, MEMBERS), 0};
    for (size_t i = 0; i < MEMBERS; i++) {
        if (members[i].exists) {
            model.rows[model.count++] = members[i].row;
        }
    }
    model_sort(model);
    return model;
}

static const struct list *splice_at_random(const struct list *under, struct live_row *members,
                                           GRand *random) {
    struct live_row *named = ARENA_NEW(test_arena(), struct live_row, MEMBERS);
    size_t count = 0;
    double share = g_rand_double(random);
    for (size_t i = 0; i < MEMBERS; i++) {
        if (g_rand_double(random) < share) {
            change_at_random(&members[i], random);
            named[count++] = members[i];
        }
    }
    const struct list *spliced = under;
    CU_ASSERT_PTR_NULL(splice_open(test_arena(), under, TIES_DENSE, named, count, &spliced));
    struct model model = model_of(members);
    assert_list_matches(spliced, model, random, MEMBERS);
    for (size_t i = 0; i < count; i++) {
        struct placed_row found = {.row.member = named[i].row.member};
        CU_ASSERT(!spliced->find(spliced, test_arena(), &found, 1) &&
                  found.position == named[i].position);
        CU_ASSERT(named[i].exists ? row_compare(&model.rows[named[i].position], &named[i].row) == 0
                                  : named[i].position == UNRANKED);
    }
    return spliced;
}

static void stacked_overlays_match_the_model() {
    for (guint32 seed = 0; seed < 150; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct live_row members[MEMBERS] = {};
        for (size_t i = 0; i < MEMBERS; i++) {
            members[i].row.member = bytes_decimal(test_arena(), i);
            if (seed % 10 > 0) {
                change_at_random(&members[i], random);
            }
        }
        const struct list *list = memory_base_build(model_of(members));
        for (int depth = 0; depth < 3; depth++) {
            list = splice_at_random(list, members, random);
        }
    }
}

const struct test rank_tests[] = {
    TEST(rows_and_their_encodings_sort_alike),
    TEST(a_window_is_centred_and_slides),
    TEST(stacked_overlays_match_the_model),
    {},
};

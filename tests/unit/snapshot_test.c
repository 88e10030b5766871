#include "lists.h"
#include "snapshot/index.h"
#include "suites.h"

enum shape { SKEWED, ALL_TIED, EXTREME, ALREADY_SORTED, SHAPES };

static int64_t any_int64(GRand *random) {
    uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    return (int64_t)bits >> g_rand_int_range(random, 0, 64);
}

static struct row row_of_shape(enum shape shape, size_t number, GRand *random) {
    const char *id = arena_printf(test_arena(), "player:%zu", number);
    switch (shape) {
    case SKEWED:
        return test_row(100'000 / g_rand_int_range(random, 1, 5000), 0,
                        g_rand_int_range(random, 0, 50), id);
    case ALL_TIED:
        return test_row(0, 0, 0, id);
    case EXTREME:
        id = arena_printf(test_arena(), "%-*zu", g_rand_int_range(random, 1, 129), number);
        return test_row(any_int64(random), any_int64(random), any_int64(random), id);
    default:
        return test_row(-(int64_t)number, 0, 0, id);
    }
}

static void a_base_matches_the_model_at_every_size_and_shape() {
    const size_t sizes[] = {
        0, 1, BUCKET_ROWS - 1, BUCKET_ROWS, BUCKET_ROWS + 1, 2 * INDEX_PAGE_ROWS, 70000};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(sizes) * SHAPES; i++) {
        size_t count = sizes[i / SHAPES];
        struct model model = {ARENA_NEW(test_arena(), struct row, count), count};
        for (size_t row = 0; row < count; row++) {
            model.rows[row] = row_of_shape((enum shape)(i % SHAPES), row, random);
        }
        const struct list *list = memory_base_build(model);
        model_sort(model);
        assert_list_matches(list, model, random, 300);
    }
}

static void cut_or_scrambled_blocks_are_never_read_out_of_bounds() {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    const struct row rows[] = {test_row(9, 1, 1, "ab"), test_row(5, 0, 900, "abcd"),
                               test_row(1, 0, 3, "ax")};
    g_autoptr(GByteArray) whole = g_byte_array_new();
    bucket_encode(whole, rows, G_N_ELEMENTS(rows));
    int opened = 0;
    for (int round = 0; round < 5000; round++) {
        size_t size =
            round % 2 ? whole->len : (size_t)g_rand_int_range(random, 1, (gint32)whole->len);
        g_autofree char *damaged = g_memdup2(whole->data, size);
        damaged[g_rand_int_range(random, 0, (gint32)size)] = (char)g_rand_int(random);
        struct bucket bucket;
        if (bucket_open((struct bytes){damaged, size}, &bucket)) {
            struct row read[8];
            bucket_read(&bucket, test_arena(), 0, read,
                        MIN(bucket_count(&bucket), G_N_ELEMENTS(read)));
            CU_ASSERT(bucket_place(&bucket, &rows[1]) <= bucket_count(&bucket));
            opened++;
        }
    }
    CU_ASSERT(opened > 1000 && opened < 4000);
}

const struct test snapshot_tests[] = {
    TEST(a_base_matches_the_model_at_every_size_and_shape),
    TEST(cut_or_scrambled_blocks_are_never_read_out_of_bounds),
    {},
};

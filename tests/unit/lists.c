#include "lists.h"

#include "snapshot/reader.h"
#include "snapshot/sorter.h"
#include "snapshot/writer.h"
#include "suites.h"

#include <stdlib.h>

enum { PAGE_ROWS = 3000 };

struct row test_row(int64_t score, int64_t subscore, int64_t time_ms, const char *member) {
    return row_make((struct directions){}, (struct standing){score, subscore, time_ms},
                    bytes_of(member));
}

static int compare_rows(const void *a, const void *b) {
    return row_compare(a, b);
}

void model_sort(struct model model) {
    qsort(model.rows, model.count, sizeof *model.rows, compare_rows);
}

struct memory_blocks {
    struct blocks blocks;
    struct bytes stored;
};

static const struct error *visit(struct blocks *blocks, struct arena *arena, const size_t *numbers,
                                 size_t count, block_visitor *visitor, void *context) {
    struct memory_blocks *memory = (struct memory_blocks *)blocks;
    const Base *base = &blocks->base;
    struct bytes listing;
    struct directory directory;
    bool right = block_open(base, base_directory_block(base),
                            bytes_after(memory->stored, base->directory_offset), &listing) &&
                 directory_open(listing, base, &directory);
    for (size_t i = 0; right && i < count; i++) {
        struct bytes block = listing;
        if (numbers[i] < directory.blocks.count) {
            struct extent extent = directory_extent(&directory, numbers[i]);
            struct bytes stored = {memory->stored.data + extent.offset, extent.size};
            right = block_open(base, numbers[i], stored, &block);
        }
        right = right && visitor(context, i, block);
    }
    return right ? nullptr : error_new(arena, REASON_INTERNAL, "a block is wrong");
}

const struct list *memory_base_build(struct model unsorted) {
    struct sorter *sorter = sorter_new(unsorted.count);
    for (size_t first = 0; first < unsorted.count; first += PAGE_ROWS) {
        sorter_add(sorter, unsorted.rows + first, MIN(PAGE_ROWS, unsorted.count - first));
    }
    struct writer *writer = writer_new(7, 8);
    g_autoptr(GByteArray) stored = g_byte_array_new();
    struct row *rows = nullptr;
    for (size_t count = 0; (count = sorter_next(sorter, &rows)) > 0;) {
        writer_add(writer, stored, rows, count);
    }
    while (writer_finish_step(writer, stored)) {
    }
    struct memory_blocks *memory = ARENA_NEW(test_arena(), struct memory_blocks, 1);
    memory->blocks = (struct blocks){writer_base(writer), .visit = visit};
    memory->stored = bytes_copy(test_arena(), (struct bytes){(char *)stored->data, stored->len});
    writer_free(writer);
    sorter_free(sorter);
    return reader_open(test_arena(), &memory->blocks);
}

static bool sample_matches(const struct list *list, struct model model, size_t index, size_t size) {
    struct arena *arena = test_arena();
    const struct row *row = &model.rows[index];
    struct placed_row found[] = {{.row.member = row->member},
                                 {.row.member = row_successor(arena, row).member}};
    struct placed_row placed[] = {{.row = *row}, {.row = row_successor(arena, row)}};
    struct row *read = ARENA_NEW(arena, struct row, size);
    bool right = !list->find(list, arena, found, 2) && !list->place(list, arena, placed, 2) &&
                 !list->read(list, arena, (int64_t)index, read, size) &&
                 row_compare(&found[0].row, row) == 0 && found[0].position == (int64_t)index &&
                 found[1].position == UNRANKED && placed[0].position == (int64_t)index &&
                 placed[1].position == (int64_t)index + 1;
    struct placed_row class = {.row = row_class_start(row)};
    right = right && !list->count_classes(list, arena, &class, 1);
    for (size_t i = 0; i < index; i++) {
        class.position -= !rows_tie(&model.rows[i], &model.rows[i + 1]);
    }
    right = right && class.position == 0;
    for (size_t i = 0; right && i < size; i++) {
        right = row_compare(&read[i], row + i) == 0;
    }
    return right;
}

void assert_list_matches(const struct list *list, struct model model, GRand *random, int samples) {
    CU_ASSERT_EQUAL(list->total, (int64_t)model.count);
    if (model.count == 0 || list->total != (int64_t)model.count) {
        return;
    }
    CU_ASSERT(sample_matches(list, model, 0, MIN(model.count, 2000)));
    CU_ASSERT(sample_matches(list, model, model.count - 1, 1));
    for (int i = 0; i < samples; i++) {
        size_t index = (size_t)g_rand_int_range(random, 0, (gint32)model.count);
        size_t size = (size_t)g_rand_int_range(random, 0, 12);
        CU_ASSERT(sample_matches(list, model, index, MIN(size, model.count - index)));
    }
}

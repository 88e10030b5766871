#include "snapshot/reader.h"

#include "snapshot/index.h"

struct reader {
    struct list list;
    struct blocks *blocks;
};

static struct blocks *blocks_of(const struct list *list) {
    return ((const struct reader *)list)->blocks;
}

static bool open_bucket(const Base *base, size_t number, struct bytes block,
                        struct bucket *bucket) {
    size_t rows_from_here = (size_t)base->rows - number * BUCKET_ROWS;
    return bucket_open(block, bucket) && bucket_count(bucket) == MIN(rows_from_here, BUCKET_ROWS);
}

/* Finding a member: the index gives candidate positions, and the buckets tell which is right. */

struct candidate {
    struct placed_row *sought;
    uint64_t position;
};

struct finding {
    struct arena *arena;
    const Base *base;
    struct placed_row *rows;
    uint32_t *hashes;
    struct candidate *candidates;
    size_t candidate_count;
    size_t candidate_room;
};

static void add_candidate(struct finding *finding, struct candidate candidate) {
    if (finding->candidate_count == finding->candidate_room) {
        finding->candidate_room *= 2;
        finding->candidates =
            memcpy(arena_alloc(finding->arena, finding->candidate_room * sizeof candidate),
                   finding->candidates, finding->candidate_count * sizeof candidate);
    }
    finding->candidates[finding->candidate_count++] = candidate;
}

static bool probe_index(void *context, size_t index, struct bytes page) {
    struct finding *finding = context;
    struct index_probe probe;
    if (!index_probe_open(&probe, page, finding->base, finding->hashes[index])) {
        return false;
    }
    for (uint64_t position = 0; index_probe_next(&probe, &position);) {
        if (position >= (uint64_t)finding->base->rows) {
            return false;
        }
        add_candidate(finding, (struct candidate){&finding->rows[index], position});
    }
    return true;
}

static bool check_candidate(void *context, size_t index, struct bytes block) {
    struct finding *finding = context;
    struct candidate candidate = finding->candidates[index];
    struct bucket bucket;
    if (!open_bucket(finding->base, candidate.position / BUCKET_ROWS, block, &bucket)) {
        return false;
    }
    if (bucket_match(&bucket, candidate.position % BUCKET_ROWS, &candidate.sought->row)) {
        candidate.sought->position = (int64_t)candidate.position;
    }
    return true;
}

static const struct error *reader_find(const struct list *list, struct arena *arena,
                                       struct placed_row *rows, size_t count) {
    struct blocks *blocks = blocks_of(list);
    const Base *base = &blocks->base;
    struct finding finding = {
        .arena = arena,
        .base = base,
        .rows = rows,
        .hashes = arena_alloc(arena, count * sizeof *finding.hashes),
        .candidate_room = count + count / 8 + 1,
    };
    finding.candidates = arena_alloc(arena, finding.candidate_room * sizeof *finding.candidates);
    size_t *pages = arena_alloc(arena, count * sizeof *pages);
    for (size_t i = 0; i < count; i++) {
        rows[i].position = UNRANKED;
        finding.hashes[i] = index_hash(base, rows[i].row.member);
        pages[i] = base_bucket_count(base) + index_page_of(base, finding.hashes[i]);
    }
    const struct error *error =
        list->total ? blocks->visit(blocks, arena, pages, count, probe_index, &finding) : nullptr;
    if (error) {
        return error;
    }
    size_t *buckets = arena_alloc(arena, finding.candidate_count * sizeof *buckets);
    for (size_t i = 0; i < finding.candidate_count; i++) {
        buckets[i] = finding.candidates[i].position / BUCKET_ROWS;
    }
    return blocks->visit(blocks, arena, buckets, finding.candidate_count, check_candidate,
                         &finding);
}

/* Placing a row by its keys: one search in the directory, and one in a bucket. */

struct placing {
    const Base *base;
    struct placed_row *rows;
    size_t *buckets;
    size_t count;
    bool *needs_id; /* Of each: some row has the same keys. Null: classes are counted instead. */
};

static bool search_directory(void *context, size_t, struct bytes block) {
    struct placing *placing = context;
    struct directory directory;
    if (!directory_open(block, placing->base, &directory)) {
        return false;
    }
    for (size_t i = 0; i < placing->count; i++) {
        size_t wholly_before = bucket_place(&directory.last_rows, &placing->rows[i].row);
        placing->buckets[i] = MIN(wholly_before, base_bucket_count(placing->base) - 1);
        if (!placing->needs_id) {
            placing->rows[i].position =
                (int64_t)table_get(&directory.blocks, placing->buckets[i], DIRECTORY_CLASSES);
        }
    }
    return true;
}

static bool search_bucket(void *context, size_t index, struct bytes block) {
    struct placing *placing = context;
    struct placed_row *placed = &placing->rows[index];
    size_t number = placing->buckets[index];
    struct bucket bucket;
    if (!open_bucket(placing->base, number, block, &bucket)) {
        return false;
    }
    size_t place = bucket_place(&bucket, &placed->row);
    if (!placing->needs_id) {
        placed->position -= (int64_t)bucket_classes_from(&bucket, place);
    } else {
        placed->position = (int64_t)(number * BUCKET_ROWS + place);
        placing->needs_id[index] =
            placed->row.member.size > 0 && bucket_has_keys(&bucket, place, &placed->row);
    }
    return true;
}

static const struct error *search(const struct list *list, struct arena *arena,
                                  struct placed_row *rows, size_t count, bool *needs_id) {
    if (list->total == 0) {
        for (size_t i = 0; i < count; i++) {
            rows[i].position = 0;
        }
        return nullptr;
    }
    struct blocks *blocks = blocks_of(list);
    struct placing placing = {&blocks->base, rows, arena_alloc(arena, count * sizeof(size_t)),
                              count, needs_id};
    size_t directory = base_directory_block(&blocks->base);
    const struct error *error =
        blocks->visit(blocks, arena, &directory, 1, search_directory, &placing);
    return error ? error
                 : blocks->visit(blocks, arena, placing.buckets, count, search_bucket, &placing);
}

/* Goes on from the first row with the same keys. A blank one could be on either side. */
static const struct error *place_by_id(const struct list *list, struct arena *arena,
                                       struct placed_row *sought) {
    struct placed_row end = {.row = sought->row};
    end.row.keys[ROW_TIME]++;
    const struct error *error = search(list, arena, &end, 1, &(bool){false});
    for (int64_t high = end.position; !error && sought->position < high;) {
        int64_t middle = (sought->position + high) / 2;
        int64_t next = middle;
        struct row row = {};
        while (!error && row.member.size == 0 && next < high) {
            error = list->read(list, arena, next++, &row, 1);
        }
        if (row.member.size > 0 && row_compare(&row, &sought->row) < 0) {
            sought->position = next;
        } else {
            high = middle;
        }
    }
    return error;
}

static const struct error *reader_place(const struct list *list, struct arena *arena,
                                        struct placed_row *rows, size_t count) {
    bool *needs_id = ARENA_NEW(arena, bool, count);
    const struct error *error = search(list, arena, rows, count, needs_id);
    for (size_t i = 0; !error && i < count; i++) {
        error = needs_id[i] ? place_by_id(list, arena, &rows[i]) : nullptr;
    }
    return error;
}

static const struct error *reader_count_classes(const struct list *list, struct arena *arena,
                                                struct placed_row *rows, size_t count) {
    return search(list, arena, rows, count, nullptr);
}

/* Reading rows by position. */

struct reading {
    struct arena *arena;
    const Base *base;
    size_t position;
    size_t end;
    struct row *rows;
};

static bool read_bucket(void *context, size_t, struct bytes block) {
    struct reading *reading = context;
    struct bucket bucket;
    if (!open_bucket(reading->base, reading->position / BUCKET_ROWS, block, &bucket)) {
        return false;
    }
    size_t first = reading->position % BUCKET_ROWS;
    size_t count = MIN(BUCKET_ROWS - first, reading->end - reading->position);
    bucket_read(&bucket, reading->arena, first, reading->rows, count);
    reading->rows += count;
    reading->position += count;
    return true;
}

static const struct error *reader_read(const struct list *list, struct arena *arena, int64_t first,
                                       struct row *rows, size_t count) {
    if (count == 0) {
        return nullptr;
    }
    struct blocks *blocks = blocks_of(list);
    struct reading reading = {arena, &blocks->base, (size_t)first, (size_t)first + count, rows};
    size_t first_bucket = reading.position / BUCKET_ROWS;
    size_t bucket_count = (reading.end - 1) / BUCKET_ROWS - first_bucket + 1;
    size_t *buckets = arena_alloc(arena, bucket_count * sizeof *buckets);
    for (size_t i = 0; i < bucket_count; i++) {
        buckets[i] = first_bucket + i;
    }
    return blocks->visit(blocks, arena, buckets, bucket_count, read_bucket, &reading);
}

const struct list *reader_open(struct arena *arena, struct blocks *blocks) {
    struct reader *reader = arena_alloc(arena, sizeof *reader);
    *reader = (struct reader){
        {blocks->base.rows, reader_find, reader_place, reader_count_classes, reader_read}, blocks};
    return &reader->list;
}

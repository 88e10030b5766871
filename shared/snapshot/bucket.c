#include "snapshot/bucket.h"

enum {
    SUFFIX_END = ROW_KEYS,
    COLUMNS,
};

struct bytes rows_common_prefix(const struct row *rows, size_t count) {
    struct bytes common = {"", SIZE_MAX};
    for (size_t i = 0; i < count && common.size > 0; i++) {
        const struct row *row = &rows[i];
        if (row->member.size == 0) {
            continue;
        }
        common.data = common.size == SIZE_MAX ? row->member.data : common.data;
        size_t most = MIN(common.size, row->member.size - 1);
        for (common.size = 0;
             common.size < most && row->member.data[common.size] == common.data[common.size];) {
            common.size++;
        }
    }
    return common.size == SIZE_MAX ? BYTES("") : common;
}

static struct bytes suffix_of(const struct row *row, struct bytes prefix) {
    return bytes_after(row->member, MIN(prefix.size, row->member.size));
}

void bucket_encode(GByteArray *out, const struct row *rows, size_t count) {
    struct bytes prefix = rows_common_prefix(rows, count);
    g_autofree uint64_t *cells = g_new(uint64_t, count *COLUMNS);
    size_t suffixes_size = 0;
    for (size_t i = 0; i < count; i++) {
        memcpy(&cells[i * COLUMNS], rows[i].keys, sizeof rows[i].keys);
        suffixes_size += suffix_of(&rows[i], prefix).size;
        cells[i * COLUMNS + SUFFIX_END] = suffixes_size;
    }
    table_encode(out, cells, count, COLUMNS);

    char *at = byte_array_extend(out, 1 + prefix.size + suffixes_size);
    *at++ = (char)prefix.size;
    at = mempcpy(at, prefix.data, prefix.size);
    for (size_t i = 0; i < count; i++) {
        struct bytes suffix = suffix_of(&rows[i], prefix);
        at = mempcpy(at, suffix.data, suffix.size);
    }
}

bool bucket_open(struct bytes bytes, struct bucket *bucket) {
    if (!table_open(&bytes, COLUMNS, &bucket->table) || bytes.size == 0 ||
        (uint8_t)bytes.data[0] >= bytes.size) {
        return false;
    }
    bucket->prefix = (struct bytes){bytes.data + 1, (uint8_t)bytes.data[0]};
    bucket->suffixes = bytes_after(bytes, 1 + bucket->prefix.size);
    return true;
}

/* Stays inside the bucket whatever its offsets say. */
static struct bytes suffix_at(const struct bucket *bucket, size_t index) {
    uint64_t end = table_get(&bucket->table, index, SUFFIX_END);
    uint64_t start = table_get_previous(&bucket->table, index, SUFFIX_END);
    end = MIN(end, bucket->suffixes.size);
    start = MIN(start, end);
    return (struct bytes){bucket->suffixes.data + start, end - start};
}

static void read_keys(const struct bucket *bucket, size_t index, struct row *row) {
    for (size_t key = 0; key < ROW_KEYS; key++) {
        row->keys[key] = table_get(&bucket->table, index, key);
    }
}

void bucket_read(const struct bucket *bucket, struct arena *arena, size_t first, struct row *rows,
                 size_t count) {
    for (size_t i = 0; i < count; i++) {
        read_keys(bucket, first + i, &rows[i]);
        struct bytes suffix = suffix_at(bucket, first + i);
        rows[i].member =
            suffix.size ? bytes_join(arena, BYTES_LIST(bucket->prefix, suffix)) : BYTES("");
    }
}

static int compare_member(const struct bucket *bucket, size_t index, struct bytes member) {
    struct bytes head = {member.data, MIN(member.size, bucket->prefix.size)};
    int order = bytes_compare(bucket->prefix, head);
    return order ? order : bytes_compare(suffix_at(bucket, index), bytes_after(member, head.size));
}

bool bucket_match(const struct bucket *bucket, size_t index, struct row *row) {
    if (row->member.size <= bucket->prefix.size ||
        compare_member(bucket, index, row->member) != 0) {
        return false;
    }
    read_keys(bucket, index, row);
    return true;
}

static int compare_keys(const struct bucket *bucket, size_t index, const struct row *row) {
    for (size_t key = 0; key < ROW_KEYS; key++) {
        uint64_t stored = table_get(&bucket->table, index, key);
        if (stored != row->keys[key]) {
            return stored < row->keys[key] ? -1 : 1;
        }
    }
    return 0;
}

size_t bucket_place(const struct bucket *bucket, const struct row *row) {
    size_t low = 0;
    for (size_t high = bucket_count(bucket); low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_keys(bucket, middle, row) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool bucket_has_keys(const struct bucket *bucket, size_t index, const struct row *row) {
    return index < bucket_count(bucket) && compare_keys(bucket, index, row) == 0;
}

size_t bucket_classes_from(const struct bucket *bucket, size_t first) {
    const struct table *table = &bucket->table;
    size_t classes = first < table->count;
    for (size_t i = first + 1; i < table->count; i++) {
        classes += table_get(table, i, ROW_SCORE) != table_get(table, i - 1, ROW_SCORE) ||
                   table_get(table, i, ROW_SUBSCORE) != table_get(table, i - 1, ROW_SUBSCORE);
    }
    return classes;
}

#include "ranking/store/score_layout.h"

#include "base/random.h"

enum {
    CELL_COUNT_SIZE = 4,
    TIME_SIZE = 6,
    SCORE_OFFSET = STORED_HASH_SIZE + TIME_SIZE,
    SHORT_SIZE = SCORE_OFFSET + 4,
    LONG_SIZE = SCORE_OFFSET + 16,
    LONGEST_TAG = BYTES_DECIMAL_MAX + 5,
};

/* Whatever comes before them, these endings put a tag in each sixteenth of a Cluster's slots. */
static const char *const tag_endings[MOST_PARTITIONS] = {
    ".00}", ".01}", ".02}", ".03}", ".20}", ".21}", ".22}", ".23}",
    ".40}", ".41}", ".42}", ".43}", ".60}", ".61}", ".62}", ".63}"};

static char *put_tag(char *out, struct store store, size_t partition) {
    out = bytes_put_decimal(stpcpy(out, "{"), store.incarnation);
    return stpcpy(out, tag_endings[partition]);
}

/* The fewer there are, the more writes share a script. Two let Redis and a replica work at once. */
unsigned store_partition_bits(const struct redis *redis, bool live) {
    return live ? 0 : redis_is_cluster(redis) ? MOST_PARTITION_BITS : 1;
}

struct scores *scores_new(struct store store, int64_t period, struct group *writers) {
    size_t count = (size_t)1 << store.partition_bits;
    struct scores *scores = g_malloc0(sizeof *scores + count * sizeof(struct partition));
    *scores = (struct scores){store, period, writers, .references = 1, .partition_count = count};
    for (size_t i = 0; i < count; i++) {
        struct partition *partition = &scores->partitions[i];
        char *key = partition->key_text;
        char *end = put_tag(key, store, i);
        partition->tag_size = (size_t)(end - key);
        end = bytes_put_decimal(stpcpy(end, period < 0 ? "-" : ""), (uint64_t)ABS(period));
        partition->key = (struct bytes){key, (size_t)(stpcpy(end, ":") - key)};
        partition->scores = scores;
        partition->cells = 1;
    }
    return scores;
}

struct scores *scores_retain(struct scores *scores) {
    scores->references++;
    return scores;
}

void scores_release(void *scores) {
    if (--((struct scores *)scores)->references == 0) {
        g_free(scores);
    }
}

bool scores_seem_closed(const struct scores *scores) {
    return scores->seem_closed;
}

struct bytes partition_key(const struct partition *partition, struct arena *arena,
                           const char *name) {
    return bytes_join(arena, BYTES_LIST(partition->key, bytes_of(name)));
}

struct bytes bans_key(struct store store, struct arena *arena, size_t partition) {
    char *key = arena_alloc(arena, LONGEST_TAG + sizeof "bans");
    return (struct bytes){key, (size_t)(stpcpy(put_tag(key, store, partition), "bans") - key)};
}

struct redis_command *partition_ask_cells(const struct partition *partition, struct arena *arena) {
    return redis_read_shared(partition->scores->store.redis, arena, "GETRANGE", partition->key,
                             BYTES_LIST(BYTES("0"), BYTES("3")));
}

const struct error *partition_take_cells(struct partition *partition, struct redis_command *asked,
                                         uint32_t *cells) {
    const struct reply *reply = nullptr;
    const struct error *error = redis_wait(asked, &reply);
    bool written = reply->text.size == CELL_COUNT_SIZE;
    *cells = written ? (uint32_t)bytes_get_number(reply->text.data, CELL_COUNT_SIZE) : 1;
    if (!error) {
        partition->cells = *cells;
    }
    return error;
}

uint32_t cell_of(uint64_t cell_hash, uint32_t cells) {
    uint32_t half = UINT32_C(1) << (31 - __builtin_clz(cells));
    uint32_t cell = (uint32_t)cell_hash & (2 * half - 1);
    return cell < cells ? cell : cell - half;
}

struct bytes metadata_key(struct arena *arena, const struct partition *partition, uint32_t cell) {
    char *key = arena_alloc(arena, partition->key.size + BYTES_DECIMAL_MAX);
    char *end = bytes_put_decimal(mempcpy(key, partition->key.data, partition->key.size), cell);
    *end++ = 'm';
    return (struct bytes){key, (size_t)(end - key)};
}

struct bytes cell_key(struct arena *arena, const struct partition *partition, uint32_t cell) {
    struct bytes key = metadata_key(arena, partition, cell);
    return (struct bytes){key.data, key.size - 1};
}

size_t partition_put_keys(const struct partition *partition, struct arena *arena,
                          struct bytes *keys) {
    const struct scores *scores = partition->scores;
    size_t count = 0;
    keys[count++] = partition->key;
    keys[count++] = partition_key(partition, arena, "log");
    keys[count++] = bans_key(scores->store, arena, (size_t)(partition - scores->partitions));
    if (scores->store.live) {
        keys[count++] = partition_key(partition, arena, "order");
        keys[count++] = partition_key(partition, arena, "classes");
    }
    return count;
}

char *partition_put_header(const struct partition *partition, char *header) {
    const struct store *store = &partition->scores->store;
    bytes_put_number(header, partition->cells, CELL_COUNT_SIZE);
    bytes_put_number(header + 4, random_id(), 8);
    header[12] = store->directions.score_ascending ? -1 : 1;
    header[13] = store->directions.subscore_ascending ? -1 : 1;
    header[14] = (char)(store->live ? store->ties : 0);
    header[15] = (char)partition_share(*store);
    return header + HEADER_SIZE;
}

struct bytes score_encode(struct arena *arena, struct store store, uint64_t hash,
                          struct standing standing) {
    char *stored = arena_alloc(arena, LONG_SIZE);
    bytes_put_number(stored, hash >> store.partition_bits, STORED_HASH_SIZE);
    bytes_put_number(stored + STORED_HASH_SIZE, (uint64_t)standing.time_ms, TIME_SIZE);
    if (standing.subscore == 0 && standing.score == (int32_t)standing.score) {
        bytes_put_number(stored + SCORE_OFFSET, (uint64_t)standing.score, 4);
        return (struct bytes){stored, SHORT_SIZE};
    }
    bytes_put_number(stored + SCORE_OFFSET, (uint64_t)standing.score, 8);
    bytes_put_number(stored + SCORE_OFFSET + 8, (uint64_t)standing.subscore, 8);
    return (struct bytes){stored, LONG_SIZE};
}

static int64_t get_signed(const char *in, size_t width) {
    size_t spare_bits = 64 - 8 * width;
    return (int64_t)(bytes_get_number(in, width) << spare_bits) >> spare_bits;
}

const struct error *score_decode(struct arena *arena, struct store store, struct bytes stored,
                                 struct live_row *row) {
    row->hidden = stored.size > 0 && stored.size % 2 == 0;
    row->exists = stored.size % 2 == 1;
    struct standing standing = {};
    if (stored.size - row->hidden == SHORT_SIZE) {
        standing.score = get_signed(stored.data + SCORE_OFFSET, 4);
    } else if (stored.size - row->hidden == LONG_SIZE) {
        standing.score = get_signed(stored.data + SCORE_OFFSET, 8);
        standing.subscore = get_signed(stored.data + SCORE_OFFSET + 8, 8);
    } else {
        return stored.size ? error_new(arena, REASON_DAMAGED_DATA, "a stored score is damaged")
                           : nullptr;
    }
    standing.time_ms = get_signed(stored.data + STORED_HASH_SIZE, TIME_SIZE);
    row->row = row_make(store.directions, standing, row->row.member);
    return nullptr;
}

#include "scheduler/build.h"

#include "base/random.h"
#include "loop/loop.h"
#include "snapshot/writer.h"

/* While one round's chunks travel to Redis, the next round is encoded off the loop. */
enum { CHUNKS_PER_ROUND = 16 };

struct build {
    struct ledger ledger;
    struct arena *arena;
    uint64_t base_id;
    struct writer *writer;
    bool encoded_all;
    GByteArray *unsent;
    size_t chunks_sent;
    GPtrArray *in_flight;
};

static void encode_round(void *context) {
    struct build *build = context;
    while (!build->encoded_all && build->unsent->len < CHUNKS_PER_ROUND * CHUNK_SIZE) {
        build->encoded_all = !writer_step(build->writer, build->unsent);
    }
}

static const struct error *await_round(struct build *build) {
    const struct error *error =
        redis_wait_all((struct redis_command **)build->in_flight->pdata, build->in_flight->len);
    g_ptr_array_set_size(build->in_flight, 0);
    return error;
}

static const struct error *send_round(struct build *build) {
    size_t size = build->unsent->len;
    size -= build->encoded_all ? 0 : size % CHUNK_SIZE;
    size_t chunks = build->chunks_sent + (size + CHUNK_SIZE - 1) / CHUNK_SIZE;
    const struct error *error = ledger_reserve(build->ledger, build->arena, build->base_id, chunks,
                                               build->chunks_sent == 0);
    for (size_t at = 0; !error && at < size; at += CHUNK_SIZE) {
        struct bytes chunk = {(const char *)build->unsent->data + at, MIN(CHUNK_SIZE, size - at)};
        struct bytes key = base_chunk_key(build->arena, build->base_id, build->chunks_sent++);
        g_ptr_array_add(build->in_flight, redis_write(build->ledger.redis, build->arena, "SET", key,
                                                      BYTES_LIST(chunk)));
    }
    g_byte_array_remove_range(build->unsent, 0, (guint)size);
    return error;
}

static const struct error *store(struct ledger ledger, struct arena *arena, struct sorter *sorter,
                                 Base *base) {
    g_autoptr(GByteArray) unsent = g_byte_array_new();
    g_autoptr(GPtrArray) in_flight = g_ptr_array_new();
    struct build build = {.ledger = ledger,
                          .arena = arena,
                          .base_id = random_id(),
                          .unsent = unsent,
                          .in_flight = in_flight};
    build.writer = writer_new(sorter, build.base_id);
    const struct error *error = NULL;
    while (!error && !build.encoded_all) {
        loop_offload(encode_round, &build);
        error = await_round(&build);
        error = error ? error : send_round(&build);
    }
    *base = writer_base(build.writer);
    writer_free(build.writer);
    return error ? error : await_round(&build);
}

const struct error *build_base(struct ledger ledger, const struct source *source,
                               struct arena *arena, Base *base) {
    *base = (Base)Base_init_zero;
    if (source->members == 0) {
        return NULL;
    }
    struct sorter *sorter = sorter_new(source->members);
    const struct error *error = source_scan(source, arena, sorter);
    error = error ? error : store(ledger, arena, sorter, base);
    sorter_free(sorter);
    return error;
}

/* A build goes in rounds. While one round's chunks travel to Redis, the next is encoded off the
 * loop. */
#include "scheduler/build.h"

#include "loop/fiber.h"
#include "snapshot/writer.h"

enum {
    ROUND_SIZE = 4 * CHUNK_SIZE,
    ROWS_PER_SLICE = 32 * BUCKET_ROWS,
};

struct build {
    struct draft *draft;
    struct arena *arena;
    struct writer *writer;
    GByteArray *unsent;
    GPtrArray *in_flight;
    bool took_all_rows;
    bool encoded_all;

    struct sorter *sorter;
    struct final_rows *final;
    struct row *rows;
    size_t row_count;
};

static struct build build_new(struct draft *draft, struct arena *arena, struct final_rows *final) {
    return (struct build){.draft = draft,
                          .arena = arena,
                          .final = final,
                          .writer = writer_new(draft->base_id, draft->shelf.subject.incarnation),
                          .unsent = g_byte_array_new(),
                          .in_flight = g_ptr_array_new()};
}

static const struct error *await_chunks(struct build *build) {
    const struct error *error =
        redis_wait_all((struct redis_command **)build->in_flight->pdata, build->in_flight->len);
    g_ptr_array_set_size(build->in_flight, 0);
    return error;
}

static const struct error *send_chunks(struct build *build) {
    struct draft *draft = build->draft;
    size_t size = build->unsent->len;
    size -= build->encoded_all ? 0 : size % CHUNK_SIZE;
    size_t number = draft->chunks;
    draft->chunks += (size + CHUNK_SIZE - 1) / CHUNK_SIZE;
    const struct error *error = size ? ledger_reserve(draft, build->arena) : nullptr;
    for (size_t at = 0; !error && at < size; at += CHUNK_SIZE) {
        struct bytes chunk = {(const char *)build->unsent->data + at, MIN(CHUNK_SIZE, size - at)};
        struct bytes key = base_chunk_key(build->arena, draft->base_id, number++);
        g_ptr_array_add(build->in_flight, redis_write(draft->shelf.redis, build->arena, "SET", key,
                                                      BYTES_LIST(chunk)));
    }
    g_byte_array_remove_range(build->unsent, 0, (guint)size);
    return error;
}

static const struct error *run_round(struct build *build, void (*encode)(void *build)) {
    loop_offload(encode, build);
    const struct error *error = await_chunks(build);
    error = error ? error : fiber_cancelled();
    return error ? error : send_chunks(build);
}

static void encode_rest(void *context) {
    struct build *build = context;
    while (!build->encoded_all && build->unsent->len < ROUND_SIZE) {
        build->encoded_all = !writer_finish_step(build->writer, build->unsent);
    }
}

/* Frees the build, even after an error. */
static const struct error *finish(struct build *build, const struct error *error, Base *base) {
    while (!error && !build->encoded_all) {
        error = run_round(build, encode_rest);
    }
    error = error ? error : await_chunks(build);
    *base = writer_base(build->writer);
    writer_free(build->writer);
    g_byte_array_unref(build->unsent);
    g_ptr_array_unref(build->in_flight);
    return error;
}

static void encode_rows(void *context) {
    struct build *build = context;
    size_t count = build->final ? final_rows_pass(build->final, build->rows, build->row_count)
                                : build->row_count;
    writer_add(build->writer, build->unsent, build->rows, count);
}

static void sort_and_encode(void *context) {
    struct build *build = context;
    while (!build->took_all_rows && build->unsent->len < ROUND_SIZE) {
        build->row_count = sorter_next(build->sorter, &build->rows);
        build->took_all_rows = build->row_count == 0;
        encode_rows(build);
    }
}

const struct error *build_from_source(struct draft *draft, struct arena *arena,
                                      const struct source *source, size_t members,
                                      struct final_rows *final, Base *base) {
    struct build build = build_new(draft, arena, final);
    build.sorter = sorter_new(members);
    const struct error *error =
        members ? source_scan(source, arena, members, build.sorter) : nullptr;
    while (!error && !build.took_all_rows) {
        error = run_round(&build, sort_and_encode);
    }
    sorter_free(build.sorter);
    return finish(&build, error, base);
}

const struct error *build_from_list(struct draft *draft, struct arena *arena,
                                    const struct list *list, struct final_rows *final, Base *base) {
    struct build build = build_new(draft, arena, final);
    const struct error *error = nullptr;
    for (int64_t first = 0; !error && first < list->total; first += ROWS_PER_SLICE) {
        struct arena *slice_arena = arena_new();
        build.row_count = (size_t)MIN(ROWS_PER_SLICE, list->total - first);
        struct row *rows = arena_alloc(slice_arena, build.row_count * sizeof *rows);
        build.rows = rows;
        error = error_copy(arena, list->read(list, slice_arena, first, rows, build.row_count));
        error = error ? error : run_round(&build, encode_rows);
        arena_free(slice_arena);
    }
    return finish(&build, error, base);
}

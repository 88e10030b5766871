#include "ranking/catalog.h"

#include "base/limits.h"
#include "base/record.h"

#include "create_board.lua.h"

#define DEFINITIONS_KEY BYTES("{boards}definitions")
#define IDS_KEY BYTES("{boards}ids")

static const struct error *decode(struct arena *arena, const struct reply *stored,
                                  BoardRecord *record) {
    if (!record_decode(stored->text, BoardRecord_fields, record) ||
        record->cadence.interval_ms <= 0 || record->cadence.rush_interval_ms <= 0) {
        return error_new(arena, REASON_DAMAGED_DATA, "a board's definition is damaged");
    }
    return NULL;
}

const struct error *catalog_create(struct redis *redis, struct arena *arena, struct bytes id,
                                   BoardRecord *record) {
    struct redis_command *command =
        redis_eval(redis, arena, &create_board_lua, BYTES_LIST(DEFINITIONS_KEY, IDS_KEY),
                   BYTES_LIST(id, record_encode(arena, BoardRecord_fields, record),
                              bytes_decimal(arena, LIMIT_BOARDS)));
    const struct reply *stored = NULL;
    const struct error *error = redis_wait(command, &stored);
    if (!error && stored->type == REPLY_NIL) {
        return error_new(arena, REASON_LIMIT_REACHED, "there are already %d boards", LIMIT_BOARDS);
    }
    return error ? error : decode(arena, stored, record);
}

const struct error *catalog_get(struct redis *redis, struct arena *arena, struct bytes id,
                                BoardRecord *record) {
    const struct reply *stored = NULL;
    const struct error *error = redis_wait(
        redis_read_shared(redis, arena, "HGET", DEFINITIONS_KEY, BYTES_LIST(id)), &stored);
    if (!error && stored->type == REPLY_NIL) {
        return error_new(arena, REASON_BOARD_NOT_FOUND, "board_id \"%.*s\" names no board",
                         (int)id.size, id.data);
    }
    return error ? error : decode(arena, stored, record);
}

const struct error *catalog_list(struct redis *redis, struct arena *arena, struct bytes after,
                                 struct catalog_entry *entries, size_t *count) {
    struct redis_command *command =
        redis_read(redis, arena, "ZRANGEBYLEX", IDS_KEY,
                   BYTES_LIST(bytes_join(arena, BYTES_LIST(BYTES("("), after)), BYTES("+"),
                              BYTES("LIMIT"), BYTES("0"), bytes_decimal(arena, *count)));
    const struct reply *listed = NULL;
    const struct error *error = redis_wait(command, &listed);
    *count = listed->count;
    if (*count == 0) {
        return error;
    }
    struct bytes *ids = arena_alloc(arena, *count * sizeof *ids);
    for (size_t i = 0; i < *count; i++) {
        entries[i].id = ids[i] = listed->items[i].text;
    }
    const struct reply *stored = NULL;
    error = redis_wait(
        redis_read(redis, arena, "HMGET", DEFINITIONS_KEY, (struct bytes_list){ids, *count}),
        &stored);
    for (size_t i = 0; !error && i < *count; i++) {
        error = decode(arena, reply_at(stored, i), &entries[i].record);
    }
    return error;
}

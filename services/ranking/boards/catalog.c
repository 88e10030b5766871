#include "ranking/boards/catalog.h"

#include "base/limits.h"
#include "snapshot/agenda.h"

#include <glib.h>

#include "commit.lua.h"

#define IDS_KEY BYTES("{boards}ids")
#define DELETED_KEY BYTES("{boards}deleted")

const struct error *catalog_get(struct redis *redis, struct arena *arena, const char *id,
                                struct bytes *stored) {
    const struct reply *reply = nullptr;
    const struct error *error = redis_wait(
        redis_read_shared(redis, arena, "HGET", DEFINITIONS_KEY, BYTES_LIST(bytes_of(id))), &reply);
    *stored = reply->text;
    return error;
}

/* Every `step`-th string of an array, ending with its last. */
static struct bytes_list texts_of(struct arena *arena, const struct reply *array, size_t step) {
    struct bytes *texts = arena_alloc(arena, array->count / step * sizeof *texts);
    size_t count = 0;
    for (size_t i = step - 1; i < array->count; i += step) {
        if (array->items[i].type == REPLY_STRING) {
            texts[count++] = array->items[i].text;
        }
    }
    return (struct bytes_list){texts, count};
}

const struct error *catalog_list(struct redis *redis, struct arena *arena, struct bytes after,
                                 size_t most, struct bytes_list *stored) {
    struct bytes_list ids;
    const struct error *error = nullptr;
    /* Again if one was deleted in between, because a short page would end the listing. */
    do {
        const struct reply *reply = nullptr;
        error = redis_wait(
            redis_read(redis, arena, "ZRANGEBYLEX", IDS_KEY,
                       BYTES_LIST(bytes_join(arena, BYTES_LIST(BYTES("("), after)), BYTES("+"),
                                  BYTES("LIMIT"), BYTES("0"), bytes_decimal(arena, most))),
            &reply);
        ids = texts_of(arena, reply, 1);
        if (ids.count > 0) {
            error = redis_wait(redis_read(redis, arena, "HMGET", DEFINITIONS_KEY, ids), &reply);
        }
        *stored = texts_of(arena, reply, 1);
    } while (!error && stored->count < ids.count && ids.count == most);
    return error;
}

const struct error *catalog_scan(struct redis *redis, struct arena *arena, uint64_t *cursor,
                                 struct bytes_list *stored) {
    const struct reply *reply = nullptr;
    const struct error *error = redis_wait(
        redis_read(redis, arena, "HSCAN", DEFINITIONS_KEY,
                   BYTES_LIST(bytes_decimal(arena, *cursor), BYTES("COUNT"), BYTES("200"))),
        &reply);
    *cursor = (uint64_t)reply_number(reply_at(reply, 0));
    *stored = texts_of(arena, reply_at(reply, 1), 2);
    return error;
}

const struct error *catalog_commit(struct redis *redis, struct arena *arena, struct subject subject,
                                   const struct catalog_change *changes, size_t count, bool *made) {
    struct bytes *arguments = ARENA_NEW(arena, struct bytes, 3 + 3 * count);
    size_t next = 0;
    arguments[next++] = bytes_decimal(arena, LIMIT_BOARDS);
    arguments[next++] = bytes_decimal(arena, subject.incarnation);
    arguments[next++] = agenda_entry(arena, subject, MARK_URGENT);
    for (size_t i = 0; i < count; i++) {
        arguments[next++] = bytes_of(changes[i].id);
        arguments[next++] = changes[i].before;
        arguments[next++] = changes[i].after;
    }
    const struct reply *reply = nullptr;
    const struct error *error =
        redis_wait(redis_eval(redis, arena, &commit_lua,
                              BYTES_LIST(DEFINITIONS_KEY, IDS_KEY, DELETED_KEY, AGENDA_KEY),
                              (struct bytes_list){arguments, next}),
                   &reply);
    *made = reply->integer == 1;
    return reply->integer < 0
               ? error_new(arena, REASON_LIMIT_REACHED, "there are already %d boards", LIMIT_BOARDS)
               : error;
}

const struct error *catalog_is_deleted(struct redis *redis, struct arena *arena,
                                       uint64_t incarnation, bool *deleted) {
    const struct reply *reply = nullptr;
    const struct error *error =
        redis_wait(redis_read(redis, arena, "SISMEMBER", DELETED_KEY,
                              BYTES_LIST(bytes_decimal(arena, incarnation))),
                   &reply);
    *deleted = reply->integer == 1;
    return error;
}

const struct error *catalog_forget_deleted(struct redis *redis, struct arena *arena,
                                           uint64_t incarnation) {
    return redis_wait(redis_write(redis, arena, "SREM", DELETED_KEY,
                                  BYTES_LIST(bytes_decimal(arena, incarnation))),
                      nullptr);
}

#include "ranking/boards/registry.h"

#include "ranking/boards/catalog.h"

#include <glib.h>

#include "enroll.lua.h"
#include "unenroll.lua.h"

enum {
    LABELS_PER_COMMAND = 1024,
    INCARNATION_TAG = 1 << 3 | 1, /* Protobuf's, for a fixed64 that is field 1. */
};

static struct bytes periods_key(struct arena *arena, uint64_t incarnation) {
    return bytes_join(arena,
                      BYTES_LIST(BYTES("{boards}periods:"), bytes_decimal(arena, incarnation)));
}

struct bytes registry_notes_key(struct arena *arena, uint64_t incarnation) {
    return bytes_join(arena,
                      BYTES_LIST(BYTES("{boards}notes:"), bytes_decimal(arena, incarnation)));
}

struct redis_command *registry_enroll(struct redis *redis, struct arena *arena,
                                      struct subject subject, enum enrollment enrollment) {
    char record_start[1 + sizeof(uint64_t)] = {INCARNATION_TAG};
    bytes_put_number(record_start + 1, GUINT64_SWAP_LE_BE(subject.incarnation), sizeof(uint64_t));
    return redis_eval(redis, arena, &enroll_lua,
                      BYTES_LIST(DEFINITIONS_KEY, periods_key(arena, subject.incarnation),
                                 registry_notes_key(arena, subject.incarnation), AGENDA_KEY),
                      BYTES_LIST(bytes_of(subject.board_id), {record_start, sizeof record_start},
                                 bytes_signed_decimal(arena, subject.period),
                                 bytes_of_number(arena, enrollment, 1),
                                 subject_encode(arena, subject)));
}

const struct error *registry_await(struct redis_command *enrolling, bool *enrolled) {
    const struct reply *reply = nullptr;
    const struct error *error = redis_wait(enrolling, &reply);
    if (enrolled) {
        *enrolled = reply->integer == 1;
    }
    return error;
}

const struct error *registry_list(struct redis *redis, struct arena *arena, uint64_t incarnation,
                                  int64_t first, int64_t last, size_t most, struct labels *labels) {
    GArray *found = arena_array(arena, sizeof(int64_t));
    const struct error *error = nullptr;
    for (bool more = true; more && found->len < most;) {
        const struct reply *page = nullptr;
        error = redis_wait(
            redis_read_shared(
                redis, arena, "ZRANGEBYSCORE", periods_key(arena, incarnation),
                BYTES_LIST(bytes_signed_decimal(arena, first), bytes_signed_decimal(arena, last),
                           BYTES("LIMIT"), BYTES("0"),
                           bytes_decimal(arena, MIN(most - found->len, LABELS_PER_COMMAND)))),
            &page);
        for (size_t i = 0; i < page->count; i++) {
            int64_t label = reply_number(&page->items[i]);
            g_array_append_val(found, label);
            first = label + 1;
        }
        more = page->count == LABELS_PER_COMMAND;
    }
    *labels = (struct labels){(void *)found->data, found->len};
    return error;
}

const struct error *registry_finals(struct redis *redis, struct arena *arena, uint64_t incarnation,
                                    struct labels labels, bool **final) {
    *final = ARENA_NEW(arena, bool, labels.count);
    const struct error *error = nullptr;
    for (size_t first = 0; !error && first < labels.count; first += LABELS_PER_COMMAND) {
        size_t count = MIN(LABELS_PER_COMMAND, labels.count - first);
        struct bytes *fields = ARENA_NEW(arena, struct bytes, count);
        for (size_t i = 0; i < count; i++) {
            fields[i] = bytes_signed_decimal(arena, labels.at[first + i]);
        }
        const struct reply *seals = nullptr;
        error = redis_wait(redis_read(redis, arena, "HMGET", agenda_finals_key(arena, incarnation),
                                      (struct bytes_list){fields, count}),
                           &seals);
        for (size_t i = 0; i < seals->count; i++) {
            (*final)[first + i] = seals->items[i].type == REPLY_STRING;
        }
    }
    return error;
}

const struct error *registry_drop_finals(struct redis *redis, struct arena *arena,
                                         uint64_t incarnation, struct labels *labels) {
    bool *final = nullptr;
    const struct error *error = registry_finals(redis, arena, incarnation, *labels, &final);
    size_t kept = 0;
    for (size_t i = 0; i < labels->count; i++) {
        labels->at[kept] = labels->at[i];
        kept += !final[i];
    }
    labels->count = kept;
    return error;
}

const struct error *registry_list_unfinal(struct redis *redis, struct arena *arena,
                                          uint64_t incarnation, struct labels *labels) {
    const struct error *error =
        registry_list(redis, arena, incarnation, INT64_MIN, INT64_MAX, SIZE_MAX, labels);
    return error ? error : registry_drop_finals(redis, arena, incarnation, labels);
}

const struct error *registry_last_purged(struct redis *redis, struct arena *arena,
                                         uint64_t incarnation, struct labels *labels) {
    const struct reply *purged = nullptr;
    const struct error *error =
        redis_wait(redis_read(redis, arena, "HGET", registry_notes_key(arena, incarnation),
                              BYTES_LIST(BYTES("purged"))),
                   &purged);
    *labels = (struct labels){ARENA_NEW(arena, int64_t, 1), purged->type == REPLY_STRING};
    labels->at[0] = reply_number(purged);
    return error;
}

const struct error *registry_forget(struct redis *redis, struct arena *arena,
                                    struct subject subject) {
    return redis_wait(redis_eval(redis, arena, &unenroll_lua,
                                 BYTES_LIST(periods_key(arena, subject.incarnation),
                                            registry_notes_key(arena, subject.incarnation),
                                            agenda_finals_key(arena, subject.incarnation)),
                                 BYTES_LIST(bytes_signed_decimal(arena, subject.period))),
                      nullptr);
}

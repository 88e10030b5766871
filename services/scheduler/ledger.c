#include "scheduler/ledger.h"

#include "base/clock.h"
#include "base/record.h"
#include "snapshot/format.h"

#include "condemn.lua.h"
#include "forget.lua.h"
#include "publish.lua.h"
#include "reserve.lua.h"

enum { CHUNKS_PER_REMOVAL = 64 };

static const int64_t builder_silence_ms = 30 * SECOND_MS;
static const int64_t reader_grace_ms = 5 * SECOND_MS;

static struct bytes ledger_key(struct ledger ledger, struct arena *arena) {
    return manifest_key(arena, ledger.incarnation, "ledger");
}

static struct bytes microseconds(struct arena *arena, int64_t ms) {
    return bytes_decimal(arena, (uint64_t)ms * 1000);
}

static const struct error *await_consent(struct arena *arena, struct redis_command *command) {
    const struct reply *consent = NULL;
    const struct error *error = redis_wait(command, &consent);
    if (!error && consent->integer == 0) {
        return error_new(arena, REASON_BUILD_SUPERSEDED,
                         "another build finished first, or this one stalled for too long");
    }
    return error;
}

const struct error *ledger_reserve(struct ledger ledger, struct arena *arena, uint64_t base_id,
                                   size_t chunks, bool is_new) {
    return await_consent(
        arena, redis_eval(ledger.redis, arena, &reserve_lua, BYTES_LIST(ledger_key(ledger, arena)),
                          BYTES_LIST(bytes_decimal(arena, base_id), bytes_decimal(arena, chunks),
                                     microseconds(arena, builder_silence_ms),
                                     bytes_decimal(arena, is_new))));
}

const struct error *ledger_publish(struct ledger ledger, struct arena *arena,
                                   const Manifest *parent, struct bytes stored_parent,
                                   const Manifest *manifest) {
    return await_consent(
        arena, redis_eval(ledger.redis, arena, &publish_lua,
                          BYTES_LIST(manifest_key(arena, ledger.incarnation, "manifest"),
                                     ledger_key(ledger, arena)),
                          BYTES_LIST(stored_parent, record_encode(arena, Manifest_fields, manifest),
                                     bytes_decimal(arena, parent->base.id),
                                     bytes_decimal(arena, base_chunk_count(&parent->base)),
                                     bytes_decimal(arena, manifest->base.id),
                                     bytes_decimal(arena, base_chunk_count(&manifest->base)),
                                     microseconds(arena, reader_grace_ms))));
}

static const struct error *remove_base(struct ledger ledger, struct arena *arena,
                                       const struct reply *condemned) {
    struct bytes name = reply_at(condemned, 0)->text;
    uint64_t base_id = g_ascii_strtoull(name.data, NULL, 10);
    size_t chunks = (size_t)reply_at(condemned, 1)->integer;
    const struct error *error = NULL;
    for (size_t first = 0; !error && first < chunks; first += CHUNKS_PER_REMOVAL) {
        struct redis_command *commands[CHUNKS_PER_REMOVAL];
        size_t count = MIN(CHUNKS_PER_REMOVAL, chunks - first);
        for (size_t i = 0; i < count; i++) {
            commands[i] = redis_write(ledger.redis, arena, "UNLINK",
                                      base_chunk_key(arena, base_id, first + i), BYTES_NONE);
        }
        error = redis_wait_all(commands, count);
    }
    return error ? error
                 : redis_wait(redis_eval(ledger.redis, arena, &forget_lua,
                                         BYTES_LIST(ledger_key(ledger, arena)),
                                         BYTES_LIST(name, reply_at(condemned, 2)->text)),
                              NULL);
}

const struct error *ledger_sweep(struct ledger ledger, struct arena *arena, int64_t *next_in_ms) {
    const struct reply *reply = NULL;
    const struct error *error =
        redis_wait(redis_eval(ledger.redis, arena, &condemn_lua,
                              BYTES_LIST(ledger_key(ledger, arena)), BYTES_NONE),
                   &reply);
    *next_in_ms = reply_at(reply, 0)->integer;
    for (size_t i = 1; !error && i < reply->count; i++) {
        error = remove_base(ledger, arena, &reply->items[i]);
    }
    return error;
}

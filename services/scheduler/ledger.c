#include "scheduler/ledger.h"

#include "base/clock.h"
#include "base/random.h"
#include "snapshot/format.h"
#include "snapshot/requests.h"

#include "condemn.lua.h"
#include "discard.lua.h"
#include "forget.lua.h"
#include "publish.lua.h"
#include "reserve.lua.h"

/* Redis frees a string on its main thread, even for UNLINK. */
enum { KEYS_PER_REMOVAL = 8 };

constexpr int64_t BUILDER_SILENCE_MS = 30 * SECOND_MS;
constexpr int64_t READER_GRACE_MS = 5 * SECOND_MS;

static struct bytes ledger_key(struct shelf shelf, struct arena *arena) {
    return shelf_key(shelf, arena, "ledger");
}

static struct bytes microseconds(struct arena *arena, int64_t ms) {
    return bytes_decimal(arena, (uint64_t)ms * 1000);
}

static const struct error *await_consent(struct arena *arena, struct redis_command *command) {
    const struct reply *consent = nullptr;
    const struct error *error = redis_wait(command, &consent);
    if (!error && consent->integer == 0) {
        return error_new(arena, REASON_BUILD_SUPERSEDED,
                         "another build finished first, or this one stalled for too long");
    }
    return error;
}

struct draft draft_new(struct shelf shelf) {
    return (struct draft){.shelf = shelf, .base_id = random_id()};
}

static struct redis_command *keep_for(const struct draft *draft, struct arena *arena, int64_t ms) {
    return redis_eval(
        draft->shelf.redis, arena, &reserve_lua, BYTES_LIST(ledger_key(draft->shelf, arena)),
        BYTES_LIST(bytes_decimal(arena, draft->base_id), bytes_decimal(arena, draft->chunks),
                   bytes_decimal(arena, draft->deltas), microseconds(arena, ms),
                   bytes_decimal(arena, !draft->entered)));
}

const struct error *ledger_reserve(struct draft *draft, struct arena *arena) {
    struct redis_command *command = keep_for(draft, arena, BUILDER_SILENCE_MS);
    draft->entered = true;
    return await_consent(arena, command);
}

void ledger_abandon(const struct draft *draft, struct arena *arena) {
    if (draft->entered) {
        redis_wait(keep_for(draft, arena, 0), nullptr);
    }
}

const struct error *ledger_publish(struct shelf shelf, struct arena *arena,
                                   struct published *current, const struct publication *next) {
    const Manifest *manifest = &next->manifest;
    struct bytes stored = manifest_pack(arena, Manifest_fields, manifest);
    size_t last_delta = MAX(manifest->deltas.count, 1) - 1;
    struct redis_command *command = redis_eval(
        shelf.redis, arena, &publish_lua,
        BYTES_LIST(manifest_key(shelf, arena), shelf_key(shelf, arena, "version"),
                   ledger_key(shelf, arena),
                   shelf_delta_key(shelf, arena, manifest->base.id, last_delta)),
        BYTES_LIST(current->stored, stored, bytes_decimal(arena, (uint64_t)manifest->version),
                   bytes_decimal(arena, manifest->base.id),
                   bytes_decimal(arena, manifest->base.id != current->manifest.base.id),
                   bytes_decimal(arena, base_chunk_count(&manifest->base)),
                   bytes_decimal(arena, manifest->deltas.count),
                   microseconds(arena, READER_GRACE_MS), next->delta, next->cursor, next->witness,
                   bytes_decimal(arena, (uint64_t)next->served), bytes_decimal(arena, next->erased),
                   next->blanked));
    const struct error *error = await_consent(arena, command);
    if (!error) {
        *current = (struct published){.manifest = *manifest, .stored = stored};
    }
    return error;
}

const struct error *ledger_discard(struct shelf shelf, struct arena *arena) {
    return redis_wait(
        redis_eval(shelf.redis, arena, &discard_lua,
                   BYTES_LIST(ledger_key(shelf, arena), manifest_key(shelf, arena),
                              shelf_key(shelf, arena, "version"), shelf_key(shelf, arena, "held"),
                              scrubs_key(shelf, arena)),
                   BYTES_NONE),
        nullptr);
}

static const struct error *remove_base(struct shelf shelf, struct arena *arena,
                                       const struct reply *condemned) {
    struct bytes name = reply_at(condemned, 0)->text;
    uint64_t base_id = g_ascii_strtoull(name.data, nullptr, 10);
    size_t chunks = (size_t)reply_at(condemned, 2)->integer;
    size_t keys = chunks + (size_t)reply_at(condemned, 3)->integer;
    const struct error *error = nullptr;
    for (size_t next = 0; !error && next < keys;) {
        struct redis_command *commands[KEYS_PER_REMOVAL];
        size_t count = MIN(KEYS_PER_REMOVAL, keys - next);
        for (size_t i = 0; i < count; i++, next++) {
            struct bytes key = next < chunks
                                   ? base_chunk_key(arena, base_id, next)
                                   : shelf_delta_key(shelf, arena, base_id, next - chunks);
            commands[i] = redis_write(shelf.redis, arena, "UNLINK", key, BYTES_NONE);
        }
        error = redis_wait_all(commands, count);
    }
    return error ? error
                 : redis_wait(redis_eval(shelf.redis, arena, &forget_lua,
                                         BYTES_LIST(ledger_key(shelf, arena)),
                                         BYTES_LIST(name, reply_at(condemned, 1)->text)),
                              nullptr);
}

const struct error *ledger_sweep(struct shelf shelf, struct arena *arena, int64_t *next_in_ms) {
    const struct reply *reply = nullptr;
    const struct error *error =
        redis_wait(redis_eval(shelf.redis, arena, &condemn_lua,
                              BYTES_LIST(ledger_key(shelf, arena), shelf_key(shelf, arena, "held")),
                              BYTES_NONE),
                   &reply);
    *next_in_ms = reply_at(reply, 0)->integer;
    for (size_t i = 1; !error && i < reply->count; i++) {
        error = remove_base(shelf, arena, &reply->items[i]);
    }
    return error;
}

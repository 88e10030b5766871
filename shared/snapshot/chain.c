#include "snapshot/chain.h"

#include "snapshot/delta.h"

enum {
    BYTES_PER_FETCH = 1024 * 1024,
    LEAST_BYTES_OFF_LOOP = 32 * 1024,
};

/* The added rows of all the deltas. A chain shares them with the chains built on it. */
struct chain_rows {
    struct budget *budget;
    struct arena *arena;
    size_t spent;
};

Deltas deltas_with(Deltas deltas, struct bytes delta) {
    return (Deltas){.count = deltas.count + 1,
                    .size = deltas.size + delta.size,
                    .checksum = bytes_hash(delta_name(delta), deltas.checksum)};
}

static bool deltas_equal(Deltas a, Deltas b) {
    return a.count == b.count && a.checksum == b.checksum;
}

const struct error *chain_fetch(struct shelf shelf, struct arena *arena, const Manifest *manifest,
                                Deltas known, struct bytes **deltas) {
    Deltas wanted = manifest->deltas;
    size_t first = known.count;
    size_t count = wanted.count > first ? wanted.count - first : 0;
    size_t at_once = 1 + BYTES_PER_FETCH * (size_t)wanted.count / (wanted.size + 1);
    struct redis_command **asked = ARENA_NEW(arena, struct redis_command *, count);
    *deltas = ARENA_NEW(arena, struct bytes, count);
    for (size_t i = 0, sent = 0; i < count; i++) {
        for (; sent < MIN(count, i + at_once); sent++) {
            struct bytes key = shelf_delta_key(shelf, arena, manifest->base.id, first + sent);
            asked[sent] = redis_read(shelf.redis, arena, "GET", key, BYTES_NONE);
        }
        const struct reply *reply = nullptr;
        const struct error *error = redis_wait(asked[i], &reply);
        if (error || !delta_is_sound(reply->text)) {
            return error ? error : snapshot_unreadable(arena);
        }
        (*deltas)[i] = reply->text;
        known = deltas_with(known, reply->text);
    }
    return deltas_equal(known, wanted) ? nullptr : snapshot_unreadable(arena);
}

/* Adding up. */

struct sum {
    struct arena *arena;
    struct edits edits;
    size_t deltas;
};

struct adding {
    const struct chain *earlier;
    const struct bytes *deltas;
    size_t count;
    struct chain *result;
    bool damaged;
};

static struct sum join(struct sum first, struct sum second) {
    struct sum both = {.arena = arena_new(), .deltas = first.deltas + second.deltas};
    both.edits = edits_compose(both.arena, &first.edits, &second.edits);
    g_clear_pointer(&first.arena, arena_free);
    g_clear_pointer(&second.arena, arena_free);
    return both;
}

/* Like with like, as in a merge sort, so that a long chain does not take quadratic time. */
static void add_up(void *context) {
    struct adding *adding = context;
    struct sum stack[64] = {};
    size_t depth = 0;
    for (size_t i = 0; i < adding->count; i++) {
        struct sum sum = {.arena = arena_new(), .deltas = 1};
        adding->damaged |=
            !delta_decode(adding->deltas[i], sum.arena, adding->result->rows->arena, &sum.edits);
        while (depth > 0 && (stack[depth - 1].deltas == sum.deltas || i + 1 == adding->count)) {
            sum = join(stack[--depth], sum);
        }
        stack[depth++] = sum;
    }
    struct sum all = stack[0];
    if (adding->earlier) {
        all = join((struct sum){.edits = adding->earlier->edits}, all);
    }
    edits_index(&all.edits, all.arena);
    adding->result->arena = all.arena;
    adding->result->edits = all.edits;
}

/* Memory. */

static void clear_rows(void *context) {
    struct chain_rows *rows = context;
    rows->budget->used -= rows->spent;
    arena_free(rows->arena);
}

static struct chain_rows *rows_new(struct budget *budget) {
    struct chain_rows *rows = g_rc_box_new(struct chain_rows);
    *rows = (struct chain_rows){.budget = budget, .arena = arena_new()};
    return rows;
}

static void evict(struct resident *resident) {
    struct chain *chain = (struct chain *)resident;
    if (chain->holder) {
        *chain->holder = nullptr;
    }
    budget_dismiss(chain->rows->budget, resident);
    chain->rows->budget->used -= arena_size(chain->arena);
    g_rc_box_release_full(chain->rows, clear_rows);
    arena_free(chain->arena);
    g_free(chain);
}

static void free_if_unwanted(struct chain *chain) {
    if (chain->resident.pins == 0 && !chain->holder) {
        evict(&chain->resident);
    }
}

static void unpin(void *context) {
    struct chain *chain = context;
    chain->resident.pins--;
    free_if_unwanted(chain);
}

void chain_pin(struct chain *chain, struct arena *arena) {
    resident_pin(&chain->resident);
    arena_defer(arena, unpin, chain);
}

void chain_hold(struct chain **holder, struct chain *chain) {
    struct chain *old = *holder;
    *holder = chain;
    if (chain) {
        chain->holder = holder;
    }
    if (old && old != chain) {
        old->holder = nullptr;
        free_if_unwanted(old);
    }
}

size_t chain_size(const struct chain *chain) {
    return arena_size(chain->arena) + chain->rows->spent;
}

static void admit(struct chain *chain, struct arena *arena) {
    struct chain_rows *rows = chain->rows;
    size_t new_rows = arena_size(rows->arena) - rows->spent;
    rows->spent += new_rows;
    budget_admit(rows->budget, &chain->resident, evict);
    chain_pin(chain, arena);
    budget_spend(rows->budget, arena_size(chain->arena) + new_rows);
}

static const struct error *extend(struct cache *cache, struct shelf shelf, struct arena *arena,
                                  const Manifest *manifest, const struct chain *earlier,
                                  struct chain **chain) {
    Deltas known = earlier ? earlier->deltas : (Deltas){};
    struct bytes *deltas = nullptr;
    const struct error *error = chain_fetch(shelf, arena, manifest, known, &deltas);
    if (error) {
        return error;
    }
    *chain = g_new0(struct chain, 1);
    (*chain)->deltas = manifest->deltas;
    (*chain)->rows = earlier ? g_rc_box_acquire(earlier->rows) : rows_new(&cache->budget);
    struct adding adding = {earlier, deltas, manifest->deltas.count - known.count, *chain, false};
    if (manifest->deltas.size < LEAST_BYTES_OFF_LOOP) {
        add_up(&adding);
    } else {
        loop_offload(add_up, &adding);
    }
    admit(*chain, arena);
    return adding.damaged ? snapshot_unreadable(arena) : nullptr;
}

const struct error *chain_load(struct cache *cache, struct shelf shelf, struct arena *arena,
                               const Manifest *manifest, struct chain *earlier,
                               struct chain **chain) {
    *chain = nullptr;
    if (manifest->deltas.count == 0) {
        return nullptr;
    }
    if (earlier) {
        chain_pin(earlier, arena);
        *chain = earlier;
        const struct error *error = deltas_equal(earlier->deltas, manifest->deltas)
                                        ? nullptr
                                        : extend(cache, shelf, arena, manifest, earlier, chain);
        /* After a failover, the deltas that this replica has may be gone, and others in place. */
        if (!error || error->reason != REASON_SNAPSHOT_UNREADABLE) {
            return error;
        }
    }
    return extend(cache, shelf, arena, manifest, nullptr, chain);
}

#include "scheduler/scrub.h"

#include "base/clock.h"
#include "base/log.h"
#include "scheduler/blanking.h"
#include "scheduler/ledger.h"

enum {
    REQUESTS_AT_ONCE = 512,
    LONGEST_ROLLUP_WAIT_MS = 2 * 60 * 1000,
    /* Each scrub reads all the deltas, so requests are left to gather in between. */
    PAUSE_IN_SCRUBS = 50,
};

static struct bytes_list requests_in(const GString *taken, struct arena *arena) {
    size_t count = taken->len / SCRUB_REQUEST_SIZE;
    struct bytes *requests = ARENA_NEW(arena, struct bytes, count);
    for (size_t i = 0; i < count; i++) {
        requests[i] = (struct bytes){taken->str + i * SCRUB_REQUEST_SIZE, SCRUB_REQUEST_SIZE};
    }
    return (struct bytes_list){requests, count};
}

static const struct error *await_refresh(const struct workshop *workshop, struct arena *arena,
                                         struct subject subject) {
    return orders_await((struct shelf){workshop->redis, subject}, arena, workshop->roster,
                        REQUEST_REFRESH, &(Manifest){});
}

struct rollup {
    const struct workshop *workshop;
    struct subject subject;
};

static void await_rollup(void *context) {
    const struct rollup *rollup = context;
    struct arena *arena = arena_new();
    await_refresh(rollup->workshop, arena, rollup->subject);
    arena_free(arena);
}

/* One that fails to refresh in time loses its place in the log, and is built in full. */
static const struct error *await_rollups(const struct workshop *workshop, struct arena *arena,
                                         const struct log_end *end) {
    struct rollup *rollups = ARENA_NEW(arena, struct rollup, end->rollup_count);
    struct group waits = {};
    for (size_t i = 0; i < end->rollup_count; i++) {
        rollups[i] = (struct rollup){workshop, end->rollups[i]};
        group_spawn(&waits, await_rollup, &rollups[i]);
    }
    const struct error *error = nullptr;
    for (int64_t deadline_ms = clock_steady_ms() + LONGEST_ROLLUP_WAIT_MS;
         !error && group_size(&waits) > 0 && clock_steady_ms() < deadline_ms;) {
        error = latch_wait_for(&waits.member_left, SECOND_MS);
    }
    group_stop(&waits);
    return error;
}

static void clear_log(void *context) {
    struct edition *edition = context;
    const struct source *source = &edition->source;
    struct arena *arena = arena_new();
    struct log_end end = {};
    const struct error *error = source_find_log_end(source, arena, &end);
    error =
        error || source->live ? error : await_refresh(edition->workshop, arena, source->subject);
    error = error ? error : await_rollups(edition->workshop, arena, &end);
    error = error ? error : source_clear_log(source, arena, end.cursor);
    /* Until then a replica may serve a version that has the rows. */
    error = error ? error : fiber_sleep(LEASE_WAIT_MS);
    if (error && error->reason != REASON_BUILD_SUPERSEDED && !fiber_cancelled()) {
        LOG(LOG_WARNING, "cannot clear erased ids yet", "board", source->subject.board_id, "cause",
            error->message);
    }
    if (error) {
        g_string_truncate(edition->scrub.taken, 0);
    } else {
        edition_mark(edition, arena, MARK_URGENT);
    }
    edition->scrub.log_is_clear = !error;
    arena_free(arena);
}

static const struct error *blank(struct edition *edition, struct arena *arena,
                                 struct published *published, struct bytes_list requests) {
    if (published->damaged || published->manifest.version == 0 ||
        manifest_is_final(&published->manifest)) {
        return nullptr;
    }
    struct publication fenced = {.manifest = published->manifest};
    fenced.manifest.scrubs++;
    const struct error *error = ledger_publish(edition->mirror.shelf, arena, published, &fenced);
    error = error ? error : mirror_load(&edition->mirror, arena, &published->manifest);
    struct bytes *erasures = ARENA_NEW(arena, struct bytes, requests.count);
    for (size_t i = 0; i < requests.count; i++) {
        erasures[i] = (struct bytes){requests.items[i].data, ERASURE_SIZE};
    }
    return error ? error
                 : blanking_scrub(&edition->mirror, arena,
                                  bytes_join(arena, (struct bytes_list){erasures, requests.count}));
}

static const struct error *finish(struct edition *edition, struct arena *arena,
                                  struct published *published) {
    struct scrub *scrub = &edition->scrub;
    struct shelf shelf = edition->mirror.shelf;
    struct bytes_list requests = requests_in(scrub->taken, arena);
    int64_t began_ms = clock_steady_ms();
    const struct error *error = blank(edition, arena, published, requests);
    error = error ? error
                  : redis_wait(
                        redis_write(shelf.redis, arena, "SREM", scrubs_key(shelf, arena), requests),
                        nullptr);
    int64_t pause_ms = MIN(PAUSE_IN_SCRUBS * (clock_steady_ms() - began_ms), MINUTE_MS);
    scrub->next_ms = clock_wall_ms() + (requests.count < REQUESTS_AT_ONCE ? pause_ms : 0);
    scrub->log_is_clear = false;
    g_string_truncate(scrub->taken, 0);
    return error;
}

static const struct error *begin_if_due(struct edition *edition, struct arena *arena,
                                        int64_t *next_ms) {
    struct scrub *scrub = &edition->scrub;
    struct shelf shelf = edition->mirror.shelf;
    const struct reply *waiting = nullptr;
    const struct error *error =
        redis_wait(redis_read(shelf.redis, arena, "SRANDMEMBER", scrubs_key(shelf, arena),
                              BYTES_LIST(bytes_decimal(arena, REQUESTS_AT_ONCE))),
                   &waiting);
    if (waiting->count == 0 ||
        (waiting->count < REQUESTS_AT_ONCE && clock_wall_ms() < scrub->next_ms)) {
        *next_ms = waiting->count == 0 ? NEVER_MS : scrub->next_ms;
        return error;
    }
    for (size_t i = 0; i < waiting->count; i++) {
        struct bytes request = waiting->items[i].text;
        g_string_append_len(scrub->taken, request.data, (gssize)request.size);
    }
    group_spawn(&scrub->background, clear_log, edition);
    return nullptr;
}

const struct error *scrub_advance(struct edition *edition, struct arena *arena,
                                  struct situation *situation, int64_t *alarm_ms) {
    struct scrub *scrub = &edition->scrub;
    int64_t next_ms = clock_wall_ms() + SECOND_MS;
    const struct error *error = nullptr;
    /* The fence would undo this scheduler's own fold. */
    if (scrub->log_is_clear && group_size(&edition->fold) == 0) {
        error = finish(edition, arena, &situation->published);
    }
    if (!error && scrub->taken->len == 0) {
        error = begin_if_due(edition, arena, &next_ms);
    }
    *alarm_ms = MIN(*alarm_ms, next_ms);
    return error;
}

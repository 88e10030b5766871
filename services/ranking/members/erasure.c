#include "ranking/members/erasure.h"

#include "base/random.h"
#include "job/runner.h"
#include "ranking/boards/catalog.h"
#include "ranking/boards/registry.h"
#include "ranking/editions/herald.h"
#include "ranking/members/groups.h"
#include "ranking/members/recents.h"
#include "ranking/rollups/plan.h"
#include "ranking/store/bans.h"
#include "snapshot/requests.h"

#include "add_erasure.lua.h"

enum {
    NONCE_SIZE = 8, /* A job's id is that, then the member. */
    ERASURES_AT_ONCE = 32,
    BOARDS_AT_ONCE = 8,
    POLL_MS = 10,
};

/* The cursor is the catalog's, which is read twice. Rollups come in the second pass, so that one
 * which is finalized after it was looked at finds its sources erased. */
constexpr uint64_t SECOND_PASS = UINT64_C(1) << 63;

struct step {
    struct boards *boards;
    struct bytes member;
    bool rollups;
    bool is_repeat;
    struct bytes_list stored;
};

static const struct error *erase_from_final(const struct edition *edition, struct arena *arena,
                                            struct bytes member) {
    struct snapshot snapshot;
    struct placed_row found = {.row.member = member};
    const struct error *error =
        follower_get(edition_follower(edition), arena, (struct demand){.latest = true}, &snapshot);
    /* Until the final is there, the scan for it may have seen the member, and a rollup may yet be
     * extended and stay a snapshot. */
    if (!error && manifest_is_final(&snapshot.manifest)) {
        error = snapshot.list->find(snapshot.list, arena, &found, 1);
    } else if (!error && edition->board->definition->rollup) {
        error = request_scrub(edition_shelf(edition), arena, member);
    }
    if (error && error->reason != REASON_SNAPSHOT_UNREADABLE) {
        return error;
    }
    return error || found.position != UNRANKED
               ? request_erasure(edition_shelf(edition), arena, member)
               : nullptr;
}

static const struct error *erase_from_edition(void *context, struct arena *arena,
                                              const struct edition *edition) {
    const struct step *step = context;
    struct fed_periods fed = {};
    struct adjusted adjusted = {};
    const struct error *error = plan_fed_periods(edition, arena, &fed);
    error = error ? error
                  : scores_adjust(edition->scores, arena, step->member,
                                  fed.count > 0 ? ADJUST_ERASE_SHARED : ADJUST_ERASE, &adjusted);
    if (adjusted.changed && !adjusted.closed) {
        error = herald_hurry(edition, arena);
    }
    /* A rollup has no rows to tell by, and an attempt that was cut short may have deleted one. */
    if (!error &&
        (adjusted.left_traces || step->is_repeat || (step->rollups && !adjusted.closed))) {
        error = request_scrub(edition_shelf(edition), arena, step->member);
    }
    return error || !adjusted.closed ? error : erase_from_final(edition, arena, step->member);
}

static const struct error *erase_from_board(void *context, struct arena *arena, size_t index) {
    struct step *step = context;
    struct redis *redis = step->boards->redis;
    struct board *board = nullptr;
    const struct error *error = board_read(redis, arena, step->stored.items[index], &board);
    if (error || (board->definition->rollup != nullptr) != step->rollups) {
        return error;
    }
    struct labels labels;
    error = registry_list(redis, arena, board->store.incarnation, INT64_MIN, INT64_MAX, SIZE_MAX,
                          &labels);
    error = error ? error
                  : edition_for_each(step->boards, arena, board, &labels, erase_from_edition, step);
    return error ? error : bans_set(board->store, arena, step->member, false);
}

static const struct error *take_step(void *context, struct arena *arena, struct job *job, size_t) {
    struct step step = {context, bytes_after(job->id, NONCE_SIZE),
                        .rollups = job->cursor & SECOND_PASS, job->is_repeat};
    struct redis *redis = step.boards->redis;
    const struct error *error = nullptr;
    if (job->cursor == 0) {
        error = groups_erase(redis, arena, step.member);
        error = error ? error : recents_erase(redis, arena, step.member);
    }
    uint64_t cursor = job->cursor & ~SECOND_PASS;
    error = error ? error : catalog_scan(redis, arena, &cursor, &step.stored);
    job->cursor = cursor | (step.rollups == (cursor != 0) ? SECOND_PASS : 0);
    return error
               ? error
               : group_for_each(arena, step.stored.count, BOARDS_AT_ONCE, erase_from_board, &step);
}

static struct bytes shard_tag(struct arena *, size_t) {
    return BYTES("{boards}");
}

static const struct job_kind erasures = {"erasures", 1, shard_tag, take_step,
                                         .steps_at_once = ERASURES_AT_ONCE};

void erasure_start(struct boards *boards, struct arena *arena) {
    boards->erasures = job_runner_start(arena, boards->redis, &erasures, boards);
}

static const struct error *check_pending(struct redis *redis, struct arena *arena, struct bytes key,
                                         struct bytes id, bool *pending) {
    struct arena *scratch = arena_new();
    const struct reply *reply = nullptr;
    const struct error *error = error_copy(
        arena, redis_wait(redis_read(redis, scratch, "ZSCORE", key, BYTES_LIST(id)), &reply));
    *pending = reply->type != REPLY_NIL;
    arena_free(scratch);
    return error;
}

const struct error *erasure_run(struct boards *boards, struct arena *arena, struct bytes member) {
    struct bytes id =
        bytes_join(arena, BYTES_LIST(bytes_of_number(arena, random_id(), NONCE_SIZE), member));
    struct bytes key = job_keys(arena, &erasures, 0).jobs;
    const struct error *error = redis_wait(
        redis_eval(boards->redis, arena, &add_erasure_lua, BYTES_LIST(key), BYTES_LIST(id)),
        nullptr);
    if (error) {
        return error;
    }
    job_runner_add(boards->erasures, (struct job){.id = id});
    for (bool pending = true; !error && pending;) {
        error = fiber_sleep(POLL_MS);
        error = error ? error : check_pending(boards->redis, arena, key, id, &pending);
    }
    return error_after_writing(arena, error ? error : fiber_sleep(LEASE_WAIT_MS));
}

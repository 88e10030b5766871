#include "ranking/editions/herald.h"

#include "ranking/boards/registry.h"
#include "ranking/rollups/plan.h"
#include "snapshot/requests.h"

enum {
    /* The rest of the lease is for a write that is slow to reach Redis. */
    RENEW_AFTER_MS = MARK_LEASE_MS * 2 / 5,
    RETRY_MS = 500,
};

static const struct error *announce(const struct edition *edition, struct arena *arena) {
    struct redis *redis = edition->boards->redis;
    int64_t sent_ms = clock_steady_ms();
    enum enrollment how = edition->board->store.live ? ENROLL_QUIETLY : ENROLL_ACTIVE;
    bool enrolled = false;
    const struct error *error =
        registry_await(registry_enroll(redis, arena, edition->state->subject, how), &enrolled);
    if (!error && !enrolled) {
        return error_new(arena, REASON_PERIOD_CLOSED,
                         "the period has been deleted; nothing changed");
    }
    struct fed_periods fed = {};
    error = error ? error : plan_fed_periods(edition, arena, &fed);
    struct redis_command **commands = ARENA_NEW(arena, struct redis_command *, fed.count);
    for (size_t i = 0; i < fed.count; i++) {
        commands[i] = registry_enroll(redis, arena, fed_subject(&fed.at[i]), ENROLL_ACTIVE);
    }
    error = error ? error : redis_wait_all(commands, fed.count);
    if (!error) {
        edition->state->announced_revision =
            MAX(edition->state->announced_revision, edition->board->record->revision);
        edition->state->renew_ms = sent_ms + RENEW_AFTER_MS;
    }
    return error;
}

static bool needs_renewal(const struct edition_state *state) {
    return state->written_ms >= state->renew_ms;
}

/* Returns whether to try again. */
static bool renew(struct edition_state *state, struct arena *arena) {
    struct board *board = nullptr;
    const struct error *error =
        boards_find_subject(state->boards, arena, state->subject, TRUST_LEASE, &board);
    if (!board) {
        return error && !fiber_sleep(RETRY_MS);
    }
    struct edition edition = {state->boards, board,
                              board_period_labelled(board, state->subject.period), state->scores,
                              state};
    error = announce(&edition, arena);
    return error ? error->reason != REASON_PERIOD_CLOSED && !fiber_sleep(RETRY_MS)
                 : needs_renewal(state);
}

static void keep_marked(void *context) {
    struct edition_state *state = context;
    for (bool again = true; again;) {
        struct arena *arena = arena_new();
        again = renew(state, arena);
        arena_free(arena);
    }
    state->renewing = false;
    edition_release_state(state);
}

void herald_note_write(const struct edition *edition) {
    struct edition_state *state = edition->state;
    state->written_ms = clock_steady_ms();
    if (!state->renewing && needs_renewal(state)) {
        state->renewing = true;
        state->references++;
        group_spawn(&edition->boards->background, keep_marked, state);
    }
}

const struct error *herald_prepare(const struct edition *edition, struct arena *arena) {
    /* A period that has ended may have been purged since its mark was last renewed. */
    bool may_be_gone =
        edition->period.end_ms <= clock_wall_ms() && edition->state->renew_ms <= clock_steady_ms();
    if (edition->state->announced_revision >= edition->board->record->revision && !may_be_gone) {
        herald_note_write(edition);
        return nullptr;
    }
    return error_before_writing(arena, announce(edition, arena));
}

static const struct error *hurry_rollups(const struct edition *edition, struct arena *arena) {
    struct redis *redis = edition->boards->redis;
    struct fed_periods fed = {};
    const struct error *error = plan_fed_periods(edition, arena, &fed);
    for (size_t i = 0; !error && i < fed.count; i++) {
        struct shelf shelf = {redis, fed_subject(&fed.at[i])};
        bool enrolled = false;
        error =
            registry_await(registry_enroll(redis, arena, shelf.subject, ENROLL_QUIETLY), &enrolled);
        error = enrolled ? request_build(shelf, arena, REQUEST_REFRESH, nullptr) : error;
    }
    return error;
}

const struct error *herald_hurry(const struct edition *edition, struct arena *arena) {
    const struct error *error =
        edition->board->store.live
            ? nullptr
            : request_build(edition_shelf(edition), arena, REQUEST_REFRESH, nullptr);
    return error ? error : hurry_rollups(edition, arena);
}

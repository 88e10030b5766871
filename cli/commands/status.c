/* What is wrong, and what to do about it. */
#include "cli/run.h"

#include "base/clock.h"
#include "base/limits.h"
#include "cli/text/json.h"
#include "loop/group.h"

#include <inttypes.h>

constexpr int64_t PATIENCE_MS = 5 * SECOND_MS;
constexpr int64_t RECENT_MS = 10 * MINUTE_MS;
constexpr int64_t LONGEST_DELIVERY_MS = 30 * SECOND_MS;

struct checkup {
    struct cli *cli;
    struct arena *arena;
    enum peer peer;
    size_t count;
    const char *detail;
    const char *advice; /* Null if all is well. */
};

static const struct error *count_boards(void *context, struct arena *, const void *page) {
    ((struct checkup *)context)->count +=
        ((const Rankfeed__V1__ListBoardsResponse *)page)->n_boards;
    return nullptr;
}

static const struct error *check_ranking(struct checkup *checkup) {
    Rankfeed__V1__ListBoardsRequest request = RANKFEED__V1__LIST_BOARDS_REQUEST__INIT;
    request.page_size = LIMIT_BOARDS_PAGE;
    const struct error *error =
        cli_list(checkup->cli, checkup->arena, &request.base, count_boards, checkup);
    checkup->detail = arena_printf(checkup->arena, "Boards: %zu", checkup->count);
    return error;
}

static const struct error *look_at_snapshots(void *context, struct arena *, const void *response) {
    struct checkup *checkup = context;
    const Rankfeed__V1__ListSnapshotsResponse *page = response;
    checkup->count += page->n_snapshots;
    for (size_t i = 0; i < page->n_snapshots; i++) {
        const Rankfeed__V1__Snapshot *snapshot = page->snapshots[i];
        if (snapshot->last_error_time &&
            ms_of_timestamp(snapshot->last_error_time) > clock_wall_ms() - RECENT_MS) {
            checkup->detail =
                arena_printf(checkup->arena, "Work on %s failed in the last 10 minutes: %s",
                             snapshot->board_id, snapshot->last_error);
            checkup->advice =
                "It is tried again by itself. `rankfeed snapshot list` shows every board's.";
        }
    }
    return nullptr;
}

static const struct error *check_scheduler(struct checkup *checkup) {
    Rankfeed__V1__ListSnapshotsRequest request = RANKFEED__V1__LIST_SNAPSHOTS_REQUEST__INIT;
    request.page_size = LIMIT_BOARDS_PAGE;
    const struct error *error =
        cli_list(checkup->cli, checkup->arena, &request.base, look_at_snapshots, checkup);
    checkup->detail = checkup->advice
                          ? checkup->detail
                          : arena_printf(checkup->arena, "Snapshots: %zu", checkup->count);
    return error;
}

static const struct error *check_feed(struct checkup *checkup) {
    Rankfeed__V1__GetDeliveryStatusRequest request =
        RANKFEED__V1__GET_DELIVERY_STATUS_REQUEST__INIT;
    const Rankfeed__V1__GetDeliveryStatusResponse *backlog = nullptr;
    const struct error *error = cli_call(checkup->cli, checkup->arena, &request.base, &backlog);
    if (error) {
        return error;
    }
    int64_t age_ms = ms_of_duration(backlog->oldest_pending_age);
    checkup->detail =
        arena_printf(checkup->arena, "Posts being delivered: %" PRId64, backlog->pending_posts);
    if (age_ms > LONGEST_DELIVERY_MS) {
        checkup->advice =
            arena_printf(checkup->arena,
                         "The oldest has waited %" PRId64 " s. See that Redis has memory, "
                         "then add feed replicas or lower --fanout-threshold.",
                         age_ms / SECOND_MS);
    }
    /* Any answer about a board, even that there is none, has come from ranking. */
    Rankfeed__V1__GetFollowingRankingRequest probe =
        RANKFEED__V1__GET_FOLLOWING_RANKING_REQUEST__INIT;
    probe.user_id = probe.board_id = message_string("rankfeed status");
    error = cli_call(checkup->cli, checkup->arena, &probe.base, &(void *){nullptr});
    return error && error->code == CODE_NOT_FOUND ? nullptr : error;
}

static const struct {
    const char *name;
    const char *without_it;
    const struct error *(*check)(struct checkup *checkup);
} services[PEERS] = {
    [PEER_RANKING] = {"ranking", "no score is read or written", check_ranking},
    [PEER_SCHEDULER] = {"scheduler", "snapshots grow old and no period is finalized",
                        check_scheduler},
    [PEER_FEED] = {"feed", "no post is read or written", check_feed},
};

static const char *advice_for(const struct checkup *checkup, const struct error *error,
                              bool ready) {
    const char *name = services[checkup->peer].name;
    if (error->code == CODE_UNAUTHENTICATED || error->code == CODE_PERMISSION_DENIED) {
        return "Set RANKFEED_TOKEN to a token in the servers' --tokens-file, which all three must "
               "share.";
    }
    if (error->reason == REASON_STORAGE_UNAVAILABLE) {
        return "Check that Redis is running, and the server's --redis. Its log has the cause.";
    }
    if (!ready) {
        return arena_printf(checkup->arena,
                            "Until it runs, %s. Start it (`rankfeed up` starts all three), or "
                            "check --%s and the TLS options.",
                            services[checkup->peer].without_it, name);
    }
    return checkup->peer == PEER_RANKING ? "See its log."
                                         : "Check that ranking is running, and this server's own "
                                           "--ranking. Its log has more.";
}

static const struct error *examine(void *checkups, struct arena *, size_t peer) {
    struct checkup *checkup = (struct checkup *)checkups + peer;
    const struct error *error = cli_check_health(
        checkup->cli, checkup->arena, checkup->cli->addresses[peer], checkup->cli->timeout_ms);
    bool ready = !error;
    error = error ? error : services[peer].check(checkup);
    if (error) {
        checkup->detail = error->message;
        checkup->advice = advice_for(checkup, error, ready);
    }
    return nullptr;
}

static void show_status(struct invocation *invocation, json_t *reply, GString *out) {
    run_show(invocation, reply, out);
    json_t *rows = json_at(reply, "services");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        if (json_at(row, "advice")) {
            g_string_append_printf(out, "\n%s: %s\n", json_text_at(row, "service"),
                                   json_text_at(row, "advice"));
        }
    }
}

static const struct error *report_status(struct invocation *invocation) {
    struct cli *cli = invocation->cli;
    cli->timeout_ms = MIN(cli->timeout_ms, PATIENCE_MS);
    struct checkup checkups[PEERS];
    for (enum peer peer = 0; peer < PEERS; peer++) {
        checkups[peer] = (struct checkup){cli, invocation->arena, .peer = peer};
    }
    group_for_each(invocation->arena, PEERS, PEERS, examine, checkups);
    json_t *rows = json_array();
    size_t troubled = 0;
    for (const struct checkup *each = checkups; each < checkups + PEERS; each++) {
        troubled += each->advice != nullptr;
        json_array_append_new(rows, json_pack("{s:s,s:o,s:s,s:o,s:s?}", "service",
                                              services[each->peer].name, "address",
                                              json_of_text(cli->addresses[each->peer]), "state",
                                              each->advice ? "trouble" : "ok", "detail",
                                              json_of_text(each->detail), "advice", each->advice));
    }
    run_print(invocation, json_keep(invocation->arena,
                                    json_pack("{s:b,s:o}", "ok", !troubled, "services", rows)));
    return troubled ? error_new(invocation->arena, REASON_INTERNAL,
                                "trouble with %zu of %d services", troubled, PEERS)
                    : nullptr;
}

static const struct error *ask_health(struct invocation *invocation, json_t **reply) {
    *reply = json_pack("{s:b}", "ready", true);
    return cli_check_health(invocation->cli, invocation->arena, argument(invocation, "ADDRESS"),
                            invocation->cli->timeout_ms);
}

const struct command status_commands[] = {
    {"status", "Say what is wrong with the services, and what to do", "status",
     PARAMETERS(JSON_FLAG), .rows = "services",
     .columns =
         COLUMNS(COLUMN("SERVICE", "service", STYLE_TEXT), COLUMN("ADDRESS", "address", STYLE_TEXT),
                 COLUMN("STATE", "state", STYLE_TEXT), COLUMN("", "detail", STYLE_TEXT)),
     .show = show_status, .run = report_status},
    {"health", "Succeed if the server there is ready", "health \"$RANKFEED_RANKING\"",
     PARAMETERS(OPERAND("ADDRESS", nullptr)), .sentence = "{ADDRESS} is ready.", .ask = ask_health},
    {},
};

#include "cli/commands/entries.h"

#include "cli/request.h"
#include "cli/run.h"
#include "cli/text/json.h"

#include <inttypes.h>

static void show_submitted(struct invocation *invocation, json_t *reply, GString *out) {
    g_string_append_printf(
        out, "%s has %s",
        table_cell(invocation->arena, json_at(reply, "entry.member_id"), STYLE_TEXT, nullptr),
        json_text_at(reply, "entry.score"));
    if (json_is_true(json_at(reply, "entry.hidden"))) {
        g_string_append(out, ", and is hidden");
    } else if (json_at(reply, "view")) {
        g_string_append_printf(out, ": rank %" PRId64 " of %" PRId64,
                               json_number_at(reply, "entry.rank"),
                               json_number_at(reply, "view.total"));
        if (!json_is_true(json_at(reply, "changed"))) {
            g_string_append(out, ", as before");
        } else if (json_number_at(reply, "previous_entry.rank") > 0) {
            g_string_append_printf(out, ", from %" PRId64,
                                   json_number_at(reply, "previous_entry.rank"));
        }
    }
    g_string_append(out, ".\n");
}

static const struct error *ask_counts(struct invocation *invocation, json_t **reply) {
    const Rankfeed__V1__CountEntriesRequest *request = nullptr;
    const Rankfeed__V1__CountEntriesResponse *response = nullptr;
    const struct error *error = request_build(invocation, &request);
    error = error ? error : cli_call(invocation->cli, invocation->arena, &request->base, &response);
    if (error) {
        return error;
    }
    json_t *counts = json_array();
    for (size_t i = 0; i < MIN(request->n_scores, response->n_counts); i++) {
        json_array_append_new(counts,
                              json_pack("{s:I,s:I}", "score", (json_int_t)request->scores[i],
                                        "count", (json_int_t)response->counts[i]));
    }
    *reply =
        json_pack("{s:o,s:o}", "counts", counts, "view", json_of_message(&response->view->base));
    return nullptr;
}

static void show_counts(struct invocation *invocation, json_t *reply, GString *out) {
    run_show(invocation, reply, out);
    view_show(invocation, reply, out);
}

#define METADATA_FLAG FLAG("with-metadata", "with_metadata", "Show each row's metadata")
#define LIVE_FLAG                                                                                  \
    FLAG("live", "live_member_ids", "Take this member's live score. May be repeated",              \
         .placeholder = "MEMBER")
#define GROUP_FLAG FLAG("group", "group_id", "List only its members", .placeholder = "GROUP")

const struct command score_commands[] = {
    {"submit", "Submit a score",
     "submit season red 25.5\nsubmit daily red 10 --at 'yesterday 18:00' --request-id match-7",
     PARAMETERS(
         OPERAND("BOARD", "board_id"), OPERAND("MEMBER", "member_id"), OPERAND("SCORE", "score"),
         FLAG("subscore", "subscore", "A whole number that orders equal scores"),
         FLAG("operation", "operation", "add, best or set (default: the board's)"),
         FLAG("at", "event_time", "When it was earned, which picks the period (default: now)"),
         FLAG("metadata", "metadata", "Up to 1 KiB to keep with the row"),
         FLAG("request-id", "request_id", "A repeat within 10 minutes is not applied")),
     &rankfeed__v1__submit_score_request__descriptor, .show = show_submitted},
    {"top", "Show the top of a board",
     "top season --watch\ntop daily --at yesterday --viewer red\ntop season --json --size 100",
     PARAMETERS(OPERAND("BOARD", "board_id"),
                FLAG("size", "page_size", "How many rows, up to 1000", .fallback = "10"),
                FLAG("from", "start_position", "Begin at this position"),
                FLAG("from-score", "start_score", "Begin at this score"),
                FLAG("page-token", "page_token", "Go on from a token that --json gave"),
                FLAG("viewer", "viewer_id", "Show this member's row too", .placeholder = "MEMBER"),
                LIVE_FLAG, GROUP_FLAG, METADATA_FLAG, READ_FLAGS),
     &rankfeed__v1__list_entries_request__descriptor, .watches = true, .on_console = true,
     .show = entries_show},
    {"around", "Show the rows around a member", "around season red --size 5",
     PARAMETERS(OPERAND("BOARD", "board_id"), OPERAND("MEMBER", "member_id"),
                FLAG("size", "size", "How many rows, up to 1000", .fallback = "11"), LIVE_FLAG,
                GROUP_FLAG, METADATA_FLAG, READ_FLAGS),
     &rankfeed__v1__get_around_request__descriptor, .watches = true, .on_console = true,
     .show = entries_show},
    {"ranks", "Rank some members, on the board and among themselves", "ranks season red blue green",
     PARAMETERS(OPERAND("BOARD", "board_id"), OPERAND("MEMBER...", "member_ids"), METADATA_FLAG,
                READ_FLAGS),
     &rankfeed__v1__get_ranks_request__descriptor, .watches = true, .show = entries_show},
    {"count", "Count the members with each score or better", "count season 100 250 390",
     PARAMETERS(OPERAND("BOARD", "board_id"), OPERAND("SCORE...", "scores"), LIVE_FLAG, READ_FLAGS),
     &rankfeed__v1__count_entries_request__descriptor, .rows = "counts",
     .columns = COLUMNS(COLUMN("SCORE", "score", STYLE_NUMBER),
                        COLUMN("OR BETTER", "count", STYLE_NUMBER)),
     .ask = ask_counts, .show = show_counts},
    {},
};

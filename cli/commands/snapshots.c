#include "cli/commands/entries.h"

#include "cli/text/json.h"

static void show_final(struct invocation *invocation, json_t *reply, GString *out) {
    view_show(invocation, reply, out);
    g_string_append_printf(out, "Checksum %s\n", json_text_at(reply, "checksum"));
}

#define PERIOD_FLAG FLAG("at", "at", "A time in the period (required if the board has periods)")

const struct command snapshot_commands[] = {
    {"period finalize", "Close a period, and rank it for good",
     "period finalize daily --at yesterday --yes\nperiod finalize season --force --yes",
     PARAMETERS(OPERAND("BOARD", "board_id"), PERIOD_FLAG,
                FLAG("force", "force", "Even if it has not ended")),
     &rankfeed__v1__finalize_period_request__descriptor,
     .question = "Close this period of {BOARD} to scores, for good?", .show = show_final},
    {"final amend", "Make a new version of a final, without some members",
     "final amend season blue --reason 'a ruling' --yes",
     PARAMETERS(OPERAND("BOARD", "board_id"), OPERAND("MEMBER...", "disqualify_member_ids"),
                PERIOD_FLAG, FLAG("reason", "reason", "Kept for ever, so name nobody in it")),
     &rankfeed__v1__amend_final_request__descriptor,
     .question = "Take these members out of the final of {BOARD}, for good?", .show = show_final},
    {"final list", "List finals and amendments, oldest first", "final list season",
     PARAMETERS(OPERAND("[BOARD]", "board_id"), PAGING_FLAGS("1000")),
     &rankfeed__v1__list_finals_request__descriptor, .rows = "finals",
     .columns = COLUMNS(COLUMN("BOARD", "board_id", STYLE_TEXT),
                        COLUMN("PERIOD", "view.period_start_time", STYLE_TIME, .optional = true),
                        COLUMN("VERSION", "view.version", STYLE_NUMBER),
                        COLUMN("MEMBERS", "view.total", STYLE_NUMBER),
                        COLUMN("MADE", "create_time", STYLE_TIME),
                        COLUMN("DROPPED", "disqualified_count", STYLE_NUMBER, .optional = true),
                        COLUMN("REASON", "reason", STYLE_TEXT, .optional = true)),
     .pages = true},
    {"snapshot build", "Refresh a board's snapshot now", "snapshot build season",
     PARAMETERS(OPERAND("BOARD", "board_id"),
                FLAG("full", "full", "Read all the scores, not only what has changed"), AT_FLAG),
     &rankfeed__v1__build_snapshot_request__descriptor, .show = view_show},
    {"snapshot list", "Show the state of every snapshot", "snapshot list",
     PARAMETERS(PAGING_FLAGS("1000")), &rankfeed__v1__list_snapshots_request__descriptor,
     .rows = "snapshots",
     .columns = COLUMNS(
         COLUMN("BOARD", "board_id", STYLE_TEXT), COLUMN("MEMBERS", "view.total", STYLE_NUMBER),
         COLUMN("VERSION", "view.version", STYLE_NUMBER), COLUMN("AGE", "age", STYLE_DURATION),
         COLUMN("BYTES", "size_bytes", STYLE_NUMBER), COLUMN("DELTAS", "delta_count", STYLE_NUMBER),
         COLUMN("FOLD%", "fold_percent", STYLE_NUMBER),
         COLUMN("BUILD", "build_duration", STYLE_DURATION),
         COLUMN("PERIOD", "view.period_start_time", STYLE_TIME, .optional = true),
         COLUMN("LAST ERROR", "last_error", STYLE_TEXT, .optional = true)),
     .pages = true, .watches = true},
    {},
};

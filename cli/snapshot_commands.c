#include "cli/commands.h"

#include "base/limits.h"
#include "cli/print.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

static const struct error *build(struct cli *cli, const char *board_id, bool full,
                                 const Rankfeed__V1__BuildSnapshotResponse **response) {
    Rankfeed__V1__BuildSnapshotRequest request = RANKFEED__V1__BUILD_SNAPSHOT_REQUEST__INIT;
    request.board_id = message_string(board_id);
    request.full = full;
    request.at = cli->at;
    return cli_call(cli, cli->arena, PEER_SCHEDULER, &request.base, response);
}

const struct error *build_snapshot(struct cli *cli, const char *board_id) {
    const Rankfeed__V1__BuildSnapshotResponse *response = NULL;
    return build(cli, board_id, false, &response);
}

const struct error *command_snapshot_build(struct cli *cli) {
    bool full = false;
    const struct flag flags[] = {
        {"full", NULL, NULL, "Read all the scores, not only what has changed", .on = &full},
        cli_at_flag(cli),
        {0},
    };
    const Rankfeed__V1__BuildSnapshotResponse *response = NULL;
    const struct error *error = cli_parse(cli, flags);
    error = error ? error : build(cli, cli->operands[0], full, &response);
    if (!error) {
        puts(printable_view(cli->arena, response->view));
    }
    return error;
}

static char *seconds(struct arena *arena, const Google__Protobuf__Duration *duration) {
    return arena_printf(arena, "%.2fs", (double)duration->seconds + duration->nanos / 1e9);
}

static const char *period_start(struct arena *arena, const Rankfeed__V1__View *view) {
    if (!view->period_start_time) {
        return "-";
    }
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc(view->period_start_time->seconds);
    g_autofree char *text = start ? g_date_time_format_iso8601(start) : NULL;
    return arena_printf(arena, "%s", text ? text : "-");
}

static void add_row(GArray *cells, struct arena *arena, const Rankfeed__V1__Snapshot *snapshot) {
    const char *row[] = {
        printable(arena, bytes_of(snapshot->board_id)),
        period_start(arena, snapshot->view),
        arena_printf(arena, "%" PRId64, snapshot->view->total),
        arena_printf(arena, "%" PRId64, snapshot->view->version),
        seconds(arena, snapshot->age),
        arena_printf(arena, "%" PRId64, snapshot->size_bytes),
        arena_printf(arena, "%" PRId64, snapshot->delta_count),
        arena_printf(arena, "%d%%", snapshot->fold_percent),
        seconds(arena, snapshot->build_duration),
        printable(arena, bytes_of(snapshot->last_error)),
    };
    g_array_append_vals(cells, row, G_N_ELEMENTS(row));
}

const struct error *command_snapshot_list(struct cli *cli) {
    static const char *const heading[] = {"BOARD", "PERIOD", "MEMBERS", "VERSION", "AGE",
                                          "BYTES", "DELTAS", "FOLD",    "BUILD",   "LAST ERROR"};
    g_autoptr(GArray) cells = g_array_new(FALSE, FALSE, sizeof(char *));
    g_array_append_vals(cells, heading, G_N_ELEMENTS(heading));
    Rankfeed__V1__ListSnapshotsRequest request = RANKFEED__V1__LIST_SNAPSHOTS_REQUEST__INIT;
    request.page_size = LIMIT_BOARDS_PAGE;
    const struct error *error = cli_parse(cli, (const struct flag[]){{0}});
    do {
        const Rankfeed__V1__ListSnapshotsResponse *page = NULL;
        error = error ? error : cli_call(cli, cli->arena, PEER_SCHEDULER, &request.base, &page);
        if (error) {
            return error;
        }
        for (size_t i = 0; i < page->n_snapshots; i++) {
            add_row(cells, cli->arena, page->snapshots[i]);
        }
        request.page_token = page->next_page_token;
    } while (*request.page_token);
    print_table("llrrrrrrrl", (void *)cells->data, cells->len / G_N_ELEMENTS(heading));
    return NULL;
}

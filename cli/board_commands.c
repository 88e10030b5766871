#include "cli/commands.h"

#include "base/clock.h"
#include "base/limits.h"
#include "cli/decimal.h"
#include "cli/print.h"

#include <inttypes.h>
#include <stdio.h>

const struct error *create_board(struct cli *cli, Rankfeed__V1__Board *board) {
    Rankfeed__V1__CreateBoardRequest request = RANKFEED__V1__CREATE_BOARD_REQUEST__INIT;
    request.board = board;
    const Rankfeed__V1__CreateBoardResponse *response = NULL;
    return cli_call(cli, cli->arena, PEER_RANKING, &request.base, &response);
}

/* The sum of one board. The API can combine several, with weights. */
static Rankfeed__V1__Rollup *rollup_of(struct arena *arena, const char *board_id,
                                       int64_t last_periods) {
    Rankfeed__V1__Rollup *rollup = message_new(arena, &rankfeed__v1__rollup__descriptor);
    rollup->sources = ARENA_NEW(arena, Rankfeed__V1__RollupSource *, ++rollup->n_sources);
    rollup->sources[0] = message_new(arena, &rankfeed__v1__rollup_source__descriptor);
    rollup->sources[0]->board_id = message_string(board_id);
    rollup->sources[0]->last_periods = (int32_t)last_periods;
    return rollup;
}

/* A choice is one less than its enum's value. */
struct board_flags {
    int operation, order, subscore_order, mode, ties, period;
    int64_t decimals, refresh_ms, last_periods;
    const char *time_zone, *source;
};

static Rankfeed__V1__Board board_of(struct cli *cli, struct board_flags given) {
    Rankfeed__V1__Board board = RANKFEED__V1__BOARD__INIT;
    board.id = cli->operands[0];
    board.mode = (Rankfeed__V1__Mode)(given.mode + 1);
    board.operation = (Rankfeed__V1__Operation)(given.operation + 1);
    board.order = (Rankfeed__V1__Order)(given.order + 1);
    board.subscore_order = (Rankfeed__V1__Order)(given.subscore_order + 1);
    board.ties = (Rankfeed__V1__Ties)(given.ties + 1);
    board.decimals = (int32_t)given.decimals;
    board.period = (Rankfeed__V1__Period)(given.period + 1);
    board.time_zone = message_string(given.time_zone);
    board.rollup = given.source ? rollup_of(cli->arena, given.source, given.last_periods) : NULL;
    board.refresh_interval = message_duration(cli->arena, given.refresh_ms);
    return board;
}

const struct error *command_board_create(struct cli *cli) {
    static const char *const operations[] = {"add", "best", "set", NULL};
    static const char *const orders[] = {"descending", "ascending", NULL};
    static const char *const modes[] = {"live", "snapshot", NULL};
    static const char *const tie_rules[] = {"ordinal", "competition", "dense", NULL};
    static const char *const periods[] = {"none", "hour", "day", "week", "month", "year", NULL};
    struct board_flags given = {.operation = -1, .subscore_order = -1, .mode = -1, .time_zone = ""};
    const struct flag flags[] = {
        {"operation", "add|best|set", NULL,
         "What a submitted score does (required, except on a rollup)", .choice = &given.operation,
         .choices = operations},
        {"mode", "live|snapshot", NULL, "snapshot is for millions of members (default: live)",
         .choice = &given.mode, .choices = modes},
        {"order", "ORDER", "descending", "descending, or ascending if lower is better",
         .choice = &given.order, .choices = orders},
        {"subscore-order", "ORDER", NULL, "The same for subscores (default: as --order)",
         .choice = &given.subscore_order, .choices = orders},
        {"ties", "RULE", "ordinal", "ordinal 1,2,3,4; competition 1,2,2,4; dense 1,2,2,3",
         .choice = &given.ties, .choices = tie_rules},
        {"decimals", "COUNT", "0", "Digits after the point in a score", .number = &given.decimals,
         .max = LIMIT_DECIMALS},
        {"period", "PERIOD", "none", "none, hour, day, week, month or year",
         .choice = &given.period, .choices = periods},
        {"time-zone", "ZONE", NULL, "Required with a period: UTC, Asia/Seoul",
         .text = &given.time_zone},
        {"rollup-of", "BOARD", NULL, "Makes it the sum of that board's periods",
         .text = &given.source},
        {"last-periods", "COUNT", "0",
         "Sums this many of them, rather than those in its own period",
         .number = &given.last_periods, .max = LIMIT_ROLLUP_PERIODS},
        {"refresh-interval", "DURATION", "10s", "How often snapshots are refreshed",
         .duration_ms = &given.refresh_ms, .min = 1, .max = 3650 * DAY_MS},
        {0},
    };
    const struct error *error = cli_parse(cli, flags);
    if (!error && given.operation < 0 && !given.source) {
        cli->misused = true;
        error = error_new(cli->arena, REASON_INVALID_ARGUMENT,
                          "--operation is required: add, best or set");
    }
    if (error) {
        return error;
    }
    Rankfeed__V1__Board board = board_of(cli, given);
    error = create_board(cli, &board);
    if (!error) {
        printf("Board %s is ready.\n", board.id);
    }
    return error;
}

const struct error *submit_score(struct cli *cli, const char *board_id, const char *member_id,
                                 const char *score) {
    Rankfeed__V1__SubmitScoreRequest request = RANKFEED__V1__SUBMIT_SCORE_REQUEST__INIT;
    request.board_id = message_string(board_id);
    request.member_id = message_string(member_id);
    int decimals = 0;
    const struct error *error = cli_get_decimals(cli, board_id, &decimals);
    const char *fault = error ? NULL : decimal_parse(bytes_of(score), decimals, &request.score);
    if (fault) {
        return error_new(cli->arena, REASON_INVALID_ARGUMENT, "the score %s", fault);
    }
    const Rankfeed__V1__SubmitScoreResponse *response = NULL;
    error = error ? error : cli_call(cli, cli->arena, PEER_RANKING, &request.base, &response);
    if (error) {
        return error;
    }
    printf("%s has %s", member_id, decimal_format(cli->arena, response->entry->score, decimals));
    if (response->entry->hidden) {
        puts(", and is hidden.");
        return NULL;
    }
    if (response->view) {
        printf(": rank %" PRId64 " of %" PRId64, response->entry->rank, response->view->total);
    }
    if (response->view && response->previous_entry) {
        printf(", from %" PRId64, response->previous_entry->rank);
    }
    puts(".");
    return NULL;
}

const struct error *command_submit(struct cli *cli) {
    const struct error *error = cli_parse(cli, (const struct flag[]){{0}});
    return error ? error : submit_score(cli, cli->operands[0], cli->operands[1], cli->operands[2]);
}

struct listing {
    Rankfeed__V1__Entry **entries;
    size_t count;
    const Rankfeed__V1__View *view;
    const char *viewer_id;
};

static const struct error *print_entries(struct cli *cli, const char *board_id,
                                         struct listing listing) {
    int decimals = 0;
    const struct error *error = cli_get_decimals(cli, board_id, &decimals);
    if (error) {
        return error;
    }
    const char **cells = ARENA_NEW(cli->arena, const char *, 4 * (listing.count + 1));
    const char **cell =
        mempcpy(cells, (const char *[]){"RANK", "MEMBER", "SCORE", ""}, 4 * sizeof *cells);
    for (size_t i = 0; i < listing.count; i++) {
        const Rankfeed__V1__Entry *entry = listing.entries[i];
        *cell++ = decimal_format(cli->arena, entry->rank, 0);
        *cell++ = printable(cli->arena, bytes_of(entry->member_id));
        *cell++ = decimal_format(cli->arena, entry->score, decimals);
        *cell++ = g_strcmp0(entry->member_id, listing.viewer_id) == 0 ? "<" : "";
    }
    print_table("rlrl", cells, listing.count + 1);
    puts(printable_view(cli->arena, listing.view));
    return NULL;
}

const struct error *show_top(struct cli *cli, const char *board_id, int64_t size) {
    Rankfeed__V1__ListEntriesRequest request = RANKFEED__V1__LIST_ENTRIES_REQUEST__INIT;
    request.board_id = message_string(board_id);
    request.at = cli->at;
    request.page_size = (int32_t)size;
    const Rankfeed__V1__ListEntriesResponse *page = NULL;
    const struct error *error = cli_call(cli, cli->arena, PEER_RANKING, &request.base, &page);
    return error
               ? error
               : print_entries(cli, board_id,
                               (struct listing){page->entries, page->n_entries, page->view, NULL});
}

const struct error *show_around(struct cli *cli, const char *board_id, const char *member_id,
                                int64_t size) {
    Rankfeed__V1__GetAroundRequest request = RANKFEED__V1__GET_AROUND_REQUEST__INIT;
    request.board_id = message_string(board_id);
    request.member_id = message_string(member_id);
    request.at = cli->at;
    request.size = (int32_t)size;
    const Rankfeed__V1__GetAroundResponse *page = NULL;
    const struct error *error = cli_call(cli, cli->arena, PEER_RANKING, &request.base, &page);
    return error ? error
                 : print_entries(
                       cli, board_id,
                       (struct listing){page->entries, page->n_entries, page->view, member_id});
}

static const struct error *parse_with_size(struct cli *cli, const char *usual, int64_t *size) {
    const struct flag flags[] = {
        {"size", "ROWS", usual, "How many to show", .number = size, .min = 1,
         .max = LIMIT_ENTRIES_PAGE},
        cli_at_flag(cli),
        {0},
    };
    return cli_parse(cli, flags);
}

const struct error *command_top(struct cli *cli) {
    int64_t size = 0;
    const struct error *error = parse_with_size(cli, "10", &size);
    return error ? error : show_top(cli, cli->operands[0], size);
}

const struct error *command_around(struct cli *cli) {
    int64_t size = 0;
    const struct error *error = parse_with_size(cli, "11", &size);
    return error ? error : show_around(cli, cli->operands[0], cli->operands[1], size);
}

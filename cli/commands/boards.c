#include "cli/commands/rollup_terms.h"

#include "cli/run.h"
#include "cli/text/json.h"

static const struct error *take_decimals(struct invocation *invocation, char *source_id,
                                         Rankfeed__V1__Board *rollup) {
    Rankfeed__V1__GetBoardRequest request = RANKFEED__V1__GET_BOARD_REQUEST__INIT;
    request.board_id = source_id;
    const Rankfeed__V1__GetBoardResponse *source = nullptr;
    const struct error *error =
        cli_call(invocation->cli, invocation->arena, &request.base, &source);
    rollup->decimals = error ? 0 : source->board->decimals;
    return error;
}

static const struct error *prepare_creation(struct invocation *invocation, void *request) {
    Rankfeed__V1__Board *board = ((Rankfeed__V1__CreateBoardRequest *)request)->board;
    char *const *ids = arguments(invocation, "rollup-of");
    if (!*ids) {
        return board->operation && !board->rollup
                   ? rollup_terms_apply(invocation, nullptr)
                   : invocation_misuse(invocation,
                                       board->rollup ? "--aggregate and --divisor need --rollup-of"
                                                     : "--operation is required: add, best or set");
    }
    Rankfeed__V1__Rollup *rollup = board->rollup =
        board->rollup ? board->rollup
                      : message_new(invocation->arena, &rankfeed__v1__rollup__descriptor);
    rollup->n_sources = g_strv_length((char **)ids);
    rollup->sources = ARENA_NEW(invocation->arena, Rankfeed__V1__RollupSource *, rollup->n_sources);
    for (size_t i = 0; i < rollup->n_sources; i++) {
        rollup->sources[i] =
            message_new(invocation->arena, &rankfeed__v1__rollup_source__descriptor);
        rollup->sources[i]->board_id = ids[i];
    }
    const struct error *error = rollup_terms_apply(invocation, rollup);
    return error || argument(invocation, "decimals") ? error
                                                     : take_decimals(invocation, ids[0], board);
}

static const struct error *prepare_update(struct invocation *invocation, void *update) {
    Rankfeed__V1__UpdateBoardRequest *request = update;
    GArray *paths = arena_array(invocation->arena, sizeof(char *));
    for (const struct parameter *each = invocation->parameters; each->name; each++) {
        if (each->field && !parameter_is_operand(each) && argument(invocation, each->name)) {
            const char *path = each->field + strlen("board.");
            g_array_append_val(paths, path);
        }
    }
    const struct error *error = invocation_find_board(invocation);
    if (!error && rollup_terms_given(invocation)) {
        g_array_append_vals(paths, &(const char *){"rollup"}, 1);
        request->board->rollup = invocation->board->rollup;
        error = rollup_terms_apply(invocation, request->board->rollup);
    }
    request->update_mask =
        message_new(invocation->arena, &google__protobuf__field_mask__descriptor);
    request->update_mask->paths = (void *)paths->data;
    request->update_mask->n_paths = paths->len;
    return error || paths->len ? error
                               : invocation_misuse(invocation, "say what to change; see --help");
}

static bool shortens_retention(const struct invocation *invocation, const void *request) {
    const Google__Protobuf__Duration *before = invocation->board->retention;
    const Google__Protobuf__Duration *after =
        ((const Rankfeed__V1__UpdateBoardRequest *)request)->board->retention;
    return after && (!before || ms_of_duration(after) < ms_of_duration(before));
}

/* For its time zone, or so as not to ask about one that is not there. */
static const struct error *find_board(struct invocation *invocation, void *) {
    return invocation_find_board(invocation);
}

static void show_board(struct invocation *invocation, json_t *reply, GString *out) {
    run_show(invocation, reply, out);
    json_t *sources = json_at(reply, "board.rollup.sources");
    json_t *rows = json_keep(invocation->arena, json_array());
    for (size_t i = 0; i < json_array_size(sources); i++) {
        json_array_append(rows, json_array_get(sources, i));
        json_array_extend(rows, json_at(json_array_get(sources, i), "boosts"));
    }
    if (sources) {
        table_append(
            g_string_append_c(out, '\n'), invocation->arena,
            COLUMNS(COLUMN("SOURCE", "board_id", STYLE_TEXT),
                    COLUMN("BOOST AT", "at", STYLE_TIME, .optional = true),
                    COLUMN("WEIGHT", "weight", STYLE_NUMBER),
                    COLUMN("LAST PERIODS", "last_periods", STYLE_NUMBER, .optional = true)),
            rows, invocation_zone(invocation));
    }
}

static const struct column board_fields[] = {
    COLUMN("board", "board.id", STYLE_TEXT),
    COLUMN("mode", "board.mode", STYLE_WORD),
    COLUMN("operation", "board.operation", STYLE_WORD),
    COLUMN("order", "board.order", STYLE_WORD),
    COLUMN("subscore order", "board.subscore_order", STYLE_WORD),
    COLUMN("ties", "board.ties", STYLE_WORD),
    COLUMN("decimals", "board.decimals", STYLE_NUMBER),
    COLUMN("period", "board.period", STYLE_WORD),
    COLUMN("time zone", "board.time_zone", STYLE_TEXT),
    COLUMN("week start", "board.week_start", STYLE_WORD),
    COLUMN("start", "board.start_time", STYLE_TIME),
    COLUMN("end", "board.end_time", STYLE_TIME),
    COLUMN("refresh interval", "board.refresh_interval", STYLE_DURATION),
    COLUMN("rush window", "board.rush_window", STYLE_DURATION),
    COLUMN("rush interval", "board.rush_interval", STYLE_DURATION),
    COLUMN("finalize after", "board.finalize_after", STYLE_DURATION),
    COLUMN("retention", "board.retention", STYLE_DURATION),
    COLUMN("aggregate", "board.rollup.aggregate", STYLE_WORD),
    COLUMN("divisor", "board.rollup.divisor", STYLE_NUMBER),
    {},
};

#define UPDATABLE_FLAGS                                                                            \
    FLAG("end", "board.end_time", "The first instant after the event, or never",                   \
         .may_be_never = true),                                                                    \
        FLAG("refresh-interval", "board.refresh_interval", "Between snapshots (at first 10s)"),    \
        FLAG("rush-window", "board.rush_window", "A period's last stretch (at first 5m)"),         \
        FLAG("rush-interval", "board.rush_interval", "Between snapshots then (at first 1s)"),      \
        FLAG("finalize-after", "board.finalize_after",                                             \
             "From a period's end to its final, or never", .may_be_never = true),                  \
        FLAG("retention", "board.retention", "From a period's end to its deletion, or never",      \
             .may_be_never = true)

static const struct parameter creation[] = {
    OPERAND("NAME", "board.id"),
    FLAG("operation", "board.operation", "add, best or set (required, except on a rollup)"),
    FLAG("mode", "board.mode", "live, or snapshot for millions of members (default: live)"),
    FLAG("order", "board.order", "descending, or ascending if lower is better"),
    FLAG("subscore-order", "board.subscore_order", "The same for subscores (default: as --order)"),
    FLAG("ties", "board.ties", "ordinal 1,2,3,4; competition 1,2,2,4; dense 1,2,2,3"),
    FLAG("decimals", "board.decimals", "Digits after the point in a score, up to 9"),
    FLAG("period", "board.period", "none, hour, day, week, month or year"),
    FLAG("time-zone", "board.time_zone", "Required with a period: UTC, Asia/Seoul",
         .placeholder = "ZONE"),
    FLAG("week-start", "board.week_start", "A day's name (default: monday)"),
    FLAG("start", "board.start_time", "The first instant of the event"),
    UPDATABLE_FLAGS,
    FLAG("rollup-of", nullptr, "Combine that board's scores. May be repeated",
         .placeholder = "BOARD"),
    FLAG("aggregate", "board.rollup.aggregate", "sum or best (default: sum)"),
    FLAG("divisor", "board.rollup.divisor", "Divides the combined score"),
    FLAG("last-periods", nullptr, "Take so many periods, not those in the rollup's own",
         .placeholder = "[SOURCE=]N"),
    ROLLUP_TERM_FLAGS,
    {},
};

const struct command board_commands[] = {
    {"board create", "Create a board",
     "board create season --operation add --decimals 1\n"
     "board create daily --operation add --period day --time-zone Asia/Seoul\n"
     "board create weekly --rollup-of daily --period week --time-zone Asia/Seoul",
     creation, &rankfeed__v1__create_board_request__descriptor,
     .sentence = "Board {NAME} is ready.", .prepare = prepare_creation},
    {"board get", "Show a board's definition", "board get season",
     PARAMETERS(OPERAND("BOARD", "board_id")), &rankfeed__v1__get_board_request__descriptor,
     .columns = board_fields, .prepare = find_board, .show = show_board},
    {"board list", "List the boards", "board list", PARAMETERS(PAGING_FLAGS("1000")),
     &rankfeed__v1__list_boards_request__descriptor, .rows = "boards",
     .columns = COLUMNS(COLUMN("BOARD", "id", STYLE_TEXT), COLUMN("MODE", "mode", STYLE_WORD),
                        COLUMN("OPERATION", "operation", STYLE_WORD),
                        COLUMN("ROLLUP", "rollup.aggregate", STYLE_WORD, .optional = true),
                        COLUMN("PERIOD", "period", STYLE_WORD),
                        COLUMN("TIME ZONE", "time_zone", STYLE_TEXT, .optional = true)),
     .pages = true, .on_console = true},
    {"board update", "Change a board's cadence, end, retention or weights",
     "board update weekly --finalize-after 10m --retention 30d --yes\n"
     "board update weekly --boost 2026-12-25=2",
     PARAMETERS(OPERAND("BOARD", "board.id"), UPDATABLE_FLAGS, ROLLUP_TERM_FLAGS,
                FLAG("no-boosts", nullptr, "Drop the boosts that it has")),
     &rankfeed__v1__update_board_request__descriptor, .columns = board_fields,
     .question = "Delete every period of {BOARD} that ended over {retention} ago?",
     .prepare = prepare_update, .needs_question = shortens_retention, .show = show_board},
    {"board delete", "Delete a board", "board delete weekly --yes",
     PARAMETERS(OPERAND("BOARD", "board_id")), &rankfeed__v1__delete_board_request__descriptor,
     .question = "Delete {BOARD}, with all its scores and finals?",
     .sentence = "Board {BOARD} is deleted.", .prepare = find_board},
    {"period list", "List a board's periods", "period list daily",
     PARAMETERS(OPERAND("BOARD", "board_id"), PAGING_FLAGS("10000")),
     &rankfeed__v1__list_periods_request__descriptor, .rows = "periods",
     .columns =
         COLUMNS(COLUMN("START", "start_time", STYLE_TIME), COLUMN("END", "end_time", STYLE_TIME),
                 COLUMN("STATE", "state", STYLE_WORD)),
     .pages = true, .on_console = true, .prepare = find_board},
    {},
};

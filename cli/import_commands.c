#include "cli/commands.h"

#include "base/check.h"
#include "cli/csv_file.h"
#include "cli/decimal.h"
#include "cli/upload.h"

#include <glib.h>
#include <stdio.h>

struct import {
    const char *columns[CSV_COLUMNS];
    int decimals;
    uint64_t sum; /* Of the scores so far, wrapping. */
    struct upload *upload;
};

static const struct error *check_file(struct cli *cli, struct import *import, const char *path,
                                      csv_row_handler *handler) {
    if (g_ascii_strcasecmp(import->columns[0], import->columns[1]) == 0) {
        return error_new(cli->arena, REASON_INVALID_ARGUMENT, "the two columns must differ");
    }
    const struct error *error = upload_new(cli->arena, &import->upload);
    error = error ? error : csv_file_read(cli->arena, path, import->columns, handler, import);
    return error ? error_new(cli->arena, error->reason, "%s\nNothing was imported.", error->message)
                 : NULL;
}

/* Where commas do not divide the cells, they may be the decimal mark, and a point group thousands.
 */
static bool may_be_grouped(const struct csv_row *row) {
    const char *digits = row->cells[1].data + strspn(row->cells[1].data, "+-");
    size_t whole = strcspn(digits, ".");
    return row->delimiter != ',' && digits[0] != '0' && whole >= 1 && whole <= 3 &&
           strlen(digits + whole) == strlen(".000");
}

static const char *take_score(void *context, const struct csv_row *row, size_t *column) {
    struct import *import = context;
    struct upload_row score = {.line = row->line, .id = row->cells[0]};
    const char *fault = check_id_fault(score.id);
    if (!fault) {
        *column = 1;
        fault = decimal_parse(row->cells[1], import->decimals, &score.score);
    }
    if (!fault && may_be_grouped(row)) {
        fault = "could be a fraction or thousands; save the file with commas and plain numbers";
    }
    if (!fault && import->sum != 0 && (uint64_t)score.score == import->sum &&
        g_regex_match_simple("^(grand )?(totals?|sum)$", score.id.data, G_REGEX_CASELESS, 0)) {
        fault = "is the total of the rows above; remove that row";
    }
    if (!fault) {
        import->sum += (uint64_t)score.score;
        upload_add(import->upload, score);
    }
    return fault;
}

const struct error *command_import_scores(struct cli *cli) {
    struct import import = {0};
    bool no_snapshot = false;
    const struct flag flags[] = {
        {"member-column", "NAME", "member", "The column of ids", .text = &import.columns[0]},
        {"score-column", "NAME", "score", "The column of scores", .text = &import.columns[1]},
        {"no-snapshot", NULL, NULL, "Leave the scores to the board's next refresh",
         .on = &no_snapshot},
        cli_at_flag(cli),
        {0},
    };
    const struct error *error = cli_parse(cli, flags);
    if (error) {
        return error;
    }
    const char *board_id = cli->operands[0];
    error = cli_get_decimals(cli, board_id, &import.decimals);
    error = error ? error : check_file(cli, &import, cli->operands[1], take_score);
    error = error ? error : upload_scores(import.upload, cli, board_id);
    if (error) {
        return error;
    }
    printf("Imported %zu scores into %s.\n", upload_count(import.upload), board_id);
    /* The import has succeeded. Failing now would invite running it twice. */
    error = no_snapshot ? NULL : build_snapshot(cli, board_id);
    if (error) {
        fprintf(stderr, "They will be listed after the board's next refresh, since: %s\n",
                error->message);
    }
    return NULL;
}

static const char *take_follow(void *context, const struct csv_row *row, size_t *column) {
    struct import *import = context;
    const char *fault = check_id_fault(row->cells[0]);
    if (!fault) {
        *column = 1;
        fault = bytes_equal(row->cells[0], row->cells[1]) ? "is the follower too"
                                                          : check_id_fault(row->cells[1]);
    }
    if (!fault) {
        upload_add(import->upload, (struct upload_row){.line = row->line,
                                                       .id = row->cells[0],
                                                       .target_id = row->cells[1]});
    }
    return fault;
}

const struct error *command_import_follows(struct cli *cli) {
    struct import import = {0};
    const struct flag flags[] = {
        {"user-column", "NAME", "user", "The column of followers", .text = &import.columns[0]},
        {"target-column", "NAME", "target", "The column of those followed",
         .text = &import.columns[1]},
        {0},
    };
    const struct error *error = cli_parse(cli, flags);
    error = error ? error : check_file(cli, &import, cli->operands[0], take_follow);
    error = error ? error : upload_follows(import.upload, cli);
    if (!error) {
        printf("Imported %zu follows.\n", upload_count(import.upload));
    }
    return error;
}

/* An ADD must not count twice, so its batches are sent as sequences, named after all that the rows
 * say. The server then passes over what an earlier run has applied, however the file was saved. */
#include "cli/files/import.h"

#include "base/clock.h"
#include "base/limits.h"
#include "cli/files/openness.h"
#include "cli/files/sorted_set.h"
#include "cli/request.h"
#include "cli/text/decimal.h"
#include "cli/text/json.h"
#include "cli/text/printable.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { MEMBER, SCORE, SUBSCORE, TIME, METADATA, METADATA_BASE64, SCORE_COLUMNS };

struct scores {
    struct import import;
    Rankfeed__V1__SubmitScoreRequest *pattern; /* The board, the operation and --at. */
    int decimals;
    struct openness *openness;

    struct doubt numbers;
    const struct error *first_fraction; /* Asks what its point means. */
    double sums[2];                     /* Of the scores so far, in each reading. */
    bool dated;                         /* Each row has its time. */
    uint64_t digest;
    int64_t latest_ms;
};

static struct reading read_number(void *context, size_t column, struct bytes cell, int way) {
    const struct scores *scores = context;
    struct reading number =
        decimal_read(cell, column == SCORE ? scores->decimals : 0, (enum decimal_mark)way);
    number.fault = column == SUBSCORE && number.fault && !number.misspelt
                       ? "is not a whole number within int64"
                       : number.fault;
    return number;
}

static const char *check_time(struct import *import, int64_t ms) {
    return openness_fault(((struct scores *)import)->openness, ms);
}

/* Only an export has this name for it. */
static bool is_export(const struct sheet *sheet) {
    return g_strcmp0(sheet->columns[TIME].found, "achieve_time") == 0;
}

static const struct error *take_numbers(struct scores *scores, const struct sheet_row *row) {
    const struct sheet *sheet = &scores->import.sheet;
    const struct error *error = doubt_take(&scores->numbers, sheet, row, SCORE);
    bool is_sum = false;
    for (size_t way = 0; way < 2; way++) {
        double value = (double)scores->numbers.ways[way].value;
        /* A total may be of figures that were rounded since. */
        is_sum |= fabs(value - scores->sums[way]) < fabs(value) / 10;
        scores->sums[way] += value;
    }
    if (!error && is_sum && sheet->delimiter && !is_export(sheet) &&
        g_regex_match_simple("^((grand )?(totals?|sum)|합계|총계):?$", row->cells[MEMBER].data,
                             G_REGEX_CASELESS, 0)) {
        return sheet_cell_fault(sheet, row, SCORE,
                                "is the total of the rows above; remove that row");
    }
    if (!scores->first_fraction && strchr(row->cells[SCORE].data, '.') &&
        !decimal_read(row->cells[SCORE], 0, MARK_POINT).misspelt) {
        scores->first_fraction = sheet_cell_fault(sheet, row, SCORE, scores->numbers.advice);
    }
    return error || row->cells[SUBSCORE].size == 0
               ? error
               : doubt_take(&scores->numbers, sheet, row, SUBSCORE);
}

static const struct error *take_time(struct scores *scores, const struct sheet_row *row) {
    struct import *import = &scores->import;
    bool has_column = import->sheet.columns[TIME].found;
    scores->dated = import->sheet.rows == 1 ? has_column : scores->dated;
    if (has_column && !scores->dated) {
        return sheet_cell_fault(&import->sheet, row, TIME,
                                "is given, though the first row has none");
    }
    const struct error *error =
        has_column ? doubt_take(&import->times, &import->sheet, row, TIME) : nullptr;
    return error && !import->sheet.columns[TIME].required
               ? error_new(import->sheet.arena, error->reason,
                           "%s\n--time-column '' leaves that column out.", error->message)
               : error;
}

static const struct error *take_score(void *context, const struct sheet_row *row) {
    struct scores *scores = context;
    struct import *import = context;
    const struct error *error = import_check_id(import, row, MEMBER);
    for (size_t column = SCORE; !error && column <= TIME; column++) {
        error = row->cells[column].size > LIMIT_ID_BYTES
                    ? sheet_cell_fault(&import->sheet, row, column, "is too long")
                    : nullptr;
    }
    error = error ? error : take_numbers(scores, row);
    error = error ? error : take_time(scores, row);
    error = error ? error : import_check_bytes(import, row, METADATA, LIMIT_METADATA_BYTES);
    if (!error) {
        scores->digest = bytes_hash(row->cells[MEMBER], scores->digest);
        sheet_pass_over(&import->sheet, row->cells[METADATA]);
        sheet_pass_over(&import->sheet, row->cells[METADATA_BASE64]);
        upload_add(import->upload, row);
    }
    return error;
}

static bool looks_like_score(const struct sheet_row *row) {
    return !decimal_read(row->cells[SCORE], 0, MARK_POINT).misspelt ||
           !decimal_read(row->cells[SCORE], 0, MARK_COMMA).misspelt;
}

/* Where commas divide the cells, a point is the decimal mark. But a quoted "1,250" may be a
 * fraction even there, if the board could hold it. */
static int usual_mark(const struct scores *scores) {
    const struct sheet *sheet = &scores->import.sheet;
    if (sheet->delimiter == ';' || (sheet->delimiter == '\t' && !is_export(sheet))) {
        return EITHER_WAY;
    }
    return !scores->first_fraction && scores->decimals > 0 &&
                   !scores->numbers.ways[MARK_COMMA].unfit
               ? EITHER_WAY
               : MARK_POINT;
}

/* Where a point is usual, a stray "2,5" must not make thousands of the fractions. */
static const struct error *settle_mark(struct scores *scores) {
    bool contradicts = scores->numbers.way == MARK_COMMA && usual_mark(scores) == MARK_POINT &&
                       scores->first_fraction &&
                       !argument(scores->import.invocation, "decimal-mark");
    return contradicts ? scores->first_fraction
                       : doubt_settle(&scores->numbers, usual_mark(scores));
}

static Rankfeed__V1__SubmitScoreRequest *submission_of(struct scores *scores, struct arena *arena,
                                                       const struct sheet_row *row) {
    Rankfeed__V1__SubmitScoreRequest *submission = arena_alloc(arena, sizeof *submission);
    *submission = *scores->pattern;
    submission->member_id = message_string(row->cells[MEMBER].data);
    submission->score = read_number(scores, SCORE, row->cells[SCORE], scores->numbers.way).value;
    if (row->cells[SUBSCORE].size > 0) {
        submission->subscore =
            read_number(scores, SUBSCORE, row->cells[SUBSCORE], scores->numbers.way).value;
    }
    if (scores->dated) {
        int64_t ms = import_time(&scores->import, row->cells[TIME]);
        submission->event_time = message_timestamp(arena, ms);
        scores->latest_ms = MAX(scores->latest_ms, ms);
    }
    submission->metadata = message_bytes(import_bytes(arena, row, METADATA));
    return submission;
}

static Rankfeed__V1__Operation operation_of(const struct scores *scores) {
    return scores->pattern->operation ? scores->pattern->operation
                                      : scores->import.invocation->board->operation;
}

static const struct error *send_scores(void *context, struct batch batch) {
    struct scores *scores = context;
    Rankfeed__V1__BatchSubmitScoresRequest request =
        RANKFEED__V1__BATCH_SUBMIT_SCORES_REQUEST__INIT;
    request.skip_ranks = true;
    if (operation_of(scores) == RANKFEED__V1__OPERATION__OPERATION_ADD) {
        request.sequence_id = arena_printf(
            batch.arena, "import %" PRIx64 " %" PRIx64 " %" PRIx64 " %zu",
            scores->digest + scores->import.sheet.others_digest,
            scores->numbers.ways[scores->numbers.way].digest,
            scores->import.times.ways[MAX(scores->import.times.way, 0)].digest, batch.lane);
        request.sequence_offset = (int64_t)batch.offset;
        request.sequence_ignores_time = !scores->dated;
    }
    request.n_submissions = batch.count;
    request.submissions = ARENA_NEW(batch.arena, Rankfeed__V1__SubmitScoreRequest *, batch.count);
    for (size_t i = 0; i < batch.count; i++) {
        request.submissions[i] = submission_of(scores, batch.arena, &batch.rows[i]);
    }
    const Rankfeed__V1__BatchSubmitScoresResponse *response = nullptr;
    const struct error *error =
        cli_call(scores->import.invocation->cli, batch.arena, &request.base, &response);
    for (size_t i = 0; !error && i < MIN(response->n_results, batch.count); i++) {
        const Rankfeed__V1__SubmitScoreResult *result = response->results[i];
        upload_note(scores->import.upload, &batch.rows[i], (enum code)result->code, result->message,
                    result->repeated);
    }
    return error;
}

static const struct error *open_board(struct scores *scores, struct invocation *invocation) {
    const struct error *error = invocation_find_board(invocation);
    error = error ? error : request_build(invocation, &scores->pattern);
    if (!error && invocation->board->rollup) {
        return error_new(invocation->arena, REASON_ROLLUP_NOT_WRITABLE,
                         "that board is a rollup; import into one of its sources");
    }
    error = error ? error : openness_learn(invocation, &scores->openness);
    const Google__Protobuf__Timestamp *at = error ? nullptr : scores->pattern->event_time;
    const char *fault = at ? openness_fault(scores->openness, ms_of_timestamp(at)) : nullptr;
    if (at && argument(invocation, "time-column") && *argument(invocation, "time-column")) {
        return invocation_misuse(invocation, "give --at or --time-column, but not both");
    }
    if (at) {
        invocation_set(invocation, "time-column", "");
    }
    return fault ? error_new(invocation->arena, REASON_OUTSIDE_EVENT, "--at %s", fault) : error;
}

static const struct sheet score_sheet = {
    .columns = {[MEMBER] = {NAMES("member", "member_id"), "member-column", .required = true},
                [SCORE] = {NAMES("score"), "score-column", .required = true},
                [SUBSCORE] = {NAMES("subscore"), .flag = "subscore-column"},
                [TIME] = {NAMES("time", "date", "timestamp", "event_time", "achieve_time"),
                          .flag = "time-column"},
                [METADATA] = {NAMES("metadata"), .flag = "metadata-column"},
                [METADATA_BASE64] = {.names = NAMES("metadata_base64")}},
    .column_count = SCORE_COLUMNS,
    .take = take_score,
    .looks_like_data = looks_like_score};

static const struct error *begin(struct scores *scores, struct invocation *invocation) {
    const char *again = argument(invocation, "again");
    *scores = (struct scores){
        .import = {.invocation = invocation, .check_time = check_time},
        .numbers = {read_number, scores,
                    "could be a fraction or thousands; say which with --decimal-mark",
                    .way = EITHER_WAY},
        .digest = again ? bytes_hash(bytes_of(again), 0) : 0,
        .latest_ms = EARLIEST_MS};
    const struct error *error =
        argument_read(invocation, (struct flag){"decimal-mark", .choice = &scores->numbers.way,
                                                .choices = NAMES("point", "comma")});
    error = error ? error : open_board(scores, invocation);
    scores->decimals = error ? 0 : invocation->board->decimals;
    return error ? error : import_begin(&scores->import, invocation, score_sheet);
}

/* The import has succeeded, so a failure here is only reported. */
static void refresh(struct scores *scores) {
    struct invocation *invocation = scores->import.invocation;
    if (argument(invocation, "no-snapshot") ||
        invocation->board->mode == RANKFEED__V1__MODE__MODE_LIVE) {
        return;
    }
    Rankfeed__V1__BuildSnapshotRequest request = RANKFEED__V1__BUILD_SNAPSHOT_REQUEST__INIT;
    request.board_id = scores->pattern->board_id;
    request.at = scores->dated ? message_bound(invocation->arena, scores->latest_ms)
                               : scores->pattern->event_time;
    const struct error *error =
        cli_call(invocation->cli, invocation->arena, &request.base, &(void *){nullptr});
    if (error) {
        fprintf(stderr, "The scores will be listed after the board's next refresh, since: %s\n",
                printable(invocation->arena, bytes_of(error->message)));
    }
}

static const struct error *finish(struct scores *scores, const struct error *error,
                                  json_t **reply) {
    error = error ? error : settle_mark(scores);
    const char *fault = error || scores->dated || scores->pattern->event_time
                            ? nullptr
                            : openness_fault(scores->openness, clock_wall_ms());
    if (fault) {
        error = error_new(scores->import.sheet.arena, REASON_OUTSIDE_EVENT,
                          "the rows have no times, and the present %s", fault);
    }
    error = import_finish(&scores->import, error, send_scores, reply);
    if (!error) {
        json_object_set_new(*reply, "time_column",
                            json_string(scores->import.sheet.columns[TIME].found));
        refresh(scores);
    }
    return error;
}

static const struct error *import_file(struct invocation *invocation, json_t **reply) {
    struct scores scores;
    const struct error *error = begin(&scores, invocation);
    return finish(&scores, error ? error : import_read(&scores.import), reply);
}

/* Its scores are totals, so they are never added. */
static const struct error *import_sorted_set(struct invocation *invocation, json_t **reply) {
    struct scores scores;
    const struct error *error = begin(&scores, invocation);
    if (!error && operation_of(&scores) == RANKFEED__V1__OPERATION__OPERATION_ADD) {
        scores.pattern->operation = RANKFEED__V1__OPERATION__OPERATION_SET;
    }
    scores.numbers.way = MARK_POINT;
    return finish(&scores, error ? error : sorted_set_read(invocation, &scores.import.sheet),
                  reply);
}

static void show_scores(struct invocation *invocation, json_t *reply, GString *out) {
    import_show(invocation, reply, "score", out);
}

#define SHARED_FLAGS                                                                               \
    FLAG("at", "event_time", "When all the scores were earned (default: now)"),                    \
        FLAG("no-snapshot", nullptr, "Leave the scores to the board's next refresh")

const struct command import_score_commands[] = {
    {"import scores", "Submit the scores in a file",
     "import scores season scores.csv\nimport scores daily results.tsv.gz --member-column driver "
     "--score-column points",
     PARAMETERS(OPERAND("BOARD", "board_id"), OPERAND("FILE", nullptr),
                COLUMN_FLAG("member-column", "Of ids (default: member)"),
                COLUMN_FLAG("score-column", "Of scores (default: score)"),
                COLUMN_FLAG("subscore-column", "Of subscores (default: subscore, if any)"),
                COLUMN_FLAG("time-column", "Of times (default: time or date, if any). '' is none"),
                COLUMN_FLAG("metadata-column", "Of metadata (default: metadata, if any)"),
                FLAG("operation", "operation", "add, best or set (default: the board's)"),
                FLAG("again", nullptr, "Add a file once more for each new label, such as 2",
                     .placeholder = "LABEL"),
                FLAG("decimal-mark", nullptr, "point or comma, where 1.234 could be either",
                     .placeholder = "WORD"),
                TIME_FLAGS, ENCODING_FLAG, SHARED_FLAGS),
     &rankfeed__v1__submit_score_request__descriptor, .ask = import_file, .show = show_scores},
    {"import sorted-set", "Copy the scores of a Redis sorted set",
     "import sorted-set season leaderboard --redis \"$OLD_REDIS\"",
     PARAMETERS(OPERAND("BOARD", "board_id"), OPERAND("KEY", nullptr), SORTED_SET_FLAGS,
                SHARED_FLAGS),
     &rankfeed__v1__submit_score_request__descriptor, .ask = import_sorted_set,
     .show = show_scores},
    {},
};

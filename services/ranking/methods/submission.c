#include "ranking/methods/submission.h"

#include "base/check.h"
#include "base/limits.h"
#include "ranking/editions/herald.h"
#include "ranking/editions/rows.h"
#include "rpc/message.h"

static enum score_operation operation_of(const Rankfeed__V1__SubmitScoreRequest *request,
                                         const struct board *board) {
    switch (request->operation ? request->operation : board->definition->operation) {
    case RANKFEED__V1__OPERATION__OPERATION_ADD:
        return SCORE_ADD;
    case RANKFEED__V1__OPERATION__OPERATION_BEST:
        return SCORE_BEST;
    default:
        return request->event_time ? SCORE_SET_UNLESS_OLDER : SCORE_SET;
    }
}

static const struct error *check_request(struct arena *arena,
                                         const Rankfeed__V1__SubmitScoreRequest *request,
                                         int64_t now_ms, int64_t *time_ms) {
    *time_ms = now_ms;
    const struct error *error = check_id(arena, "member_id", request->member_id);
    error = error ? error : check_optional_id(arena, "request_id", request->request_id);
    error = error ? error
                  : message_check_enum(arena, "operation", &rankfeed__v1__operation__descriptor,
                                       (int)request->operation);
    error =
        error ? error : message_read_timestamp(arena, "event_time", request->event_time, time_ms);
    if (!error && *time_ms > now_ms + MINUTE_MS) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "event_time is over a minute ahead");
    }
    if (!error && request->metadata.len > LIMIT_METADATA_BYTES) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "metadata is over %d bytes",
                         LIMIT_METADATA_BYTES);
    }
    return error;
}

static const struct error *check_time(struct arena *arena, const struct edition *edition,
                                      int64_t time_ms, int64_t now_ms) {
    if (time_ms < edition->board->cadence.start_time_ms) {
        return error_new(arena, REASON_OUTSIDE_EVENT,
                         "event_time is before the board's start_time");
    }
    if (time_ms >= edition->board->cadence.end_time_ms) {
        return error_new(arena, REASON_OUTSIDE_EVENT,
                         "event_time is not before the board's end_time");
    }
    if (now_ms >= board_expiry_ms(edition->board, edition->period)) {
        return error_new(arena, REASON_PERIOD_CLOSED,
                         "event_time is in a period past the board's retention");
    }
    return nullptr;
}

static const struct error *open_edition(struct boards *boards, struct arena *arena,
                                        const char *board_id, int64_t time_ms,
                                        struct edition *edition) {
    struct board *board = nullptr;
    const struct error *error = boards_get(boards, arena, board_id, &board);
    if (!error && board->definition->rollup) {
        return error_new(arena, REASON_ROLLUP_NOT_WRITABLE,
                         "board_id names a rollup, which takes no writes");
    }
    if (!error) {
        *edition = edition_open(boards, arena, board, board_period_near(board, time_ms));
    }
    return error;
}

const struct error *submission_prepare(struct submission *submission, struct boards *boards,
                                       struct arena *arena,
                                       const Rankfeed__V1__SubmitScoreRequest *request,
                                       int64_t now_ms, const struct edition *last) {
    struct edition *edition = &submission->edition;
    int64_t time_ms = 0;
    const struct error *error = check_request(arena, request, now_ms, &time_ms);
    if (last && period_holds(last->period, time_ms) &&
        strcmp(last->board->id, request->board_id) == 0) {
        *edition = *last;
    } else {
        error = error ? error : open_edition(boards, arena, request->board_id, time_ms, edition);
    }
    if (error) {
        return error;
    }
    const struct error *refusal = check_time(arena, edition, time_ms, now_ms);
    submission->write = (struct score_write){
        .arena = arena,
        .member = bytes_of(request->member_id),
        .request_id = bytes_of(request->request_id),
        .metadata = bytes_of_field(request->metadata),
        .operation = refusal ? SCORE_REFUSE : operation_of(request, edition->board),
        .standing = {request->score, request->subscore, time_ms},
        .refusal = refusal,
        .logging = board_has_rollups(edition->board) ? LOG_FOR_ROLLUPS
                   : edition->board->store.live      ? LOG_NOTHING
                                                     : LOG_FOR_SNAPSHOT,
    };
    /* A retry may come too late, though the write that it repeats came in time. */
    return !refusal ? herald_prepare(edition, arena) : *request->request_id ? nullptr : refusal;
}

void submission_start(struct submission *submission) {
    scores_start_write(submission->edition.scores, &submission->write);
}

const struct error *submission_finish(struct submission *submission) {
    struct edition *edition = &submission->edition;
    struct score_write *write = &submission->write;
    const struct error *error = scores_finish_write(write);
    if (write->changed || (error && error->reason == REASON_OUTCOME_UNKNOWN)) {
        herald_note_write(edition);
    }
    if (error || write->period == edition->period.label) {
        return error;
    }
    *edition = edition_open(edition->boards, write->arena, edition->board,
                            board_period_labelled(edition->board, write->period));
    error = edition_get(edition, write->arena, &write->after, 1);
    write->before = write->after;
    write->ranked = false;
    return error;
}

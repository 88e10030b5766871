#include "ranking/methods.h"

#include "base/check.h"
#include "base/clock.h"
#include "base/limits.h"
#include "ranking/entry.h"

/* A board's share of a call. */
struct board_writes {
    struct screen screen;
    size_t count;
    bool ranked;
};

struct submission {
    const struct error *error;
    struct board_writes *share;
    struct score_write write;
};

static enum score_operation operation_of(const Rankfeed__V1__SubmitScoreRequest *request,
                                         const struct board *board) {
    switch (request->operation ? (int32_t)request->operation : board->record.operation) {
    case RANKFEED__V1__OPERATION__OPERATION_ADD:
        return SCORE_ADD;
    case RANKFEED__V1__OPERATION__OPERATION_BEST:
        return SCORE_BEST;
    default:
        return request->event_time ? SCORE_SET_UNLESS_OLDER : SCORE_SET;
    }
}

static const struct error *check_bounds(struct arena *arena, const Cadence *cadence,
                                        int64_t time_ms) {
    if (cadence->starts && time_ms < cadence->start_time_ms) {
        return error_new(arena, REASON_OUTSIDE_EVENT,
                         "event_time is before the board's start_time");
    }
    if (cadence->ends && time_ms >= cadence->end_time_ms) {
        return error_new(arena, REASON_OUTSIDE_EVENT,
                         "event_time is not before the board's end_time");
    }
    return NULL;
}

static const struct error *prepare(struct arena *arena,
                                   const Rankfeed__V1__SubmitScoreRequest *request,
                                   const struct board *board, int64_t now_ms,
                                   struct score_write *write) {
    *write = (struct score_write){
        .arena = arena,
        .member = bytes_of(request->member_id),
        .request_id = bytes_of(request->request_id),
        .operation = operation_of(request, board),
        .standing = {request->score, request->subscore, now_ms},
    };
    const struct error *error = check_id(arena, "member_id", request->member_id);
    error = error ? error : check_optional_id(arena, "request_id", request->request_id);
    error = error ? error
                  : message_check_enum(arena, "operation", &rankfeed__v1__operation__descriptor,
                                       (int)request->operation);
    error = error ? error
                  : message_read_timestamp(arena, "event_time", request->event_time,
                                           &write->standing.time_ms);
    if (!error && write->standing.time_ms > now_ms + MINUTE_MS) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "event_time is over a minute ahead");
    }
    /* A retry may come after the end, though the write that it repeats came before. */
    write->refusal = check_bounds(arena, &board->record.cadence, write->standing.time_ms);
    write->operation = write->refusal ? SCORE_REFUSE : write->operation;
    return error || write->request_id.size > 0 ? error : write->refusal;
}

/* With the rank that the member's earlier row would have in place of the spliced one. */
static Rankfeed__V1__Entry *previous_entry(const struct screen *screen, const struct row *before) {
    const struct live_row *now = &screen->named[0];
    struct placed_row placed = {*before, now->position};
    int order = row_compare(&now->row, before);
    if (now->position != UNRANKED && order != 0) {
        bool failed = screen->list->place(screen->list, screen->arena, &placed, 1);
        placed.position = failed ? UNRANKED : placed.position - (order < 0);
    }
    return entry_new(screen, before, placed.position);
}

const struct error *submit_score(struct rpc_call *call) {
    const Rankfeed__V1__SubmitScoreRequest *request = call->request;
    Rankfeed__V1__SubmitScoreResponse *response = call->response;

    struct board *board = NULL;
    struct score_write write;
    const struct error *error = boards_get(call->context, call->arena, request->board_id, &board);
    error = error ? error : prepare(call->arena, request, board, clock_wall_ms(), &write);
    if (error) {
        return error;
    }
    scores_start_write(board->scores, &write);
    error = scores_finish_write(&write);
    if (error) {
        return error;
    }

    /* The write is stored, so from here on the call succeeds. */
    struct screen screen = screen_new(call->arena, board, 1);
    struct live_row *member = screen_name(&screen, write.member);
    *member = write.after;
    bool ranked = !screen_splice(&screen, 0);
    member->position = ranked ? member->position : UNRANKED;
    response->entry = member->exists ? entry_new(&screen, &member->row, member->position) : NULL;
    response->previous_entry =
        write.before.exists ? previous_entry(&screen, &write.before.row) : NULL;
    response->changed = write.changed;
    response->view = ranked ? screen_view(&screen) : NULL;
    response->ranks_unavailable = !ranked;
    return NULL;
}

struct batch {
    struct rpc_call *call;
    struct submission *submissions;
    size_t count;
    GHashTable *shares; /* By board id. */
    int64_t now_ms;
};

static const struct error *admit(struct batch *batch,
                                 const Rankfeed__V1__SubmitScoreRequest *request,
                                 struct submission *submission) {
    struct arena *arena = batch->call->arena;
    struct board_writes *share = g_hash_table_lookup(batch->shares, request->board_id);
    if (!share) {
        struct board *board = NULL;
        const struct error *error =
            boards_get(batch->call->context, arena, request->board_id, &board);
        if (error) {
            return error;
        }
        share = ARENA_NEW(arena, struct board_writes, 1);
        share->screen = (struct screen){.arena = arena, .board = board};
        g_hash_table_insert(batch->shares, request->board_id, share);
    }
    share->count++;
    submission->share = share;
    return prepare(arena, request, share->screen.board, batch->now_ms, &submission->write);
}

static void write_all(struct batch *batch) {
    struct submission *end = batch->submissions + batch->count;
    for (struct submission *submission = batch->submissions; submission < end; submission++) {
        if (!submission->error) {
            scores_start_write(submission->share->screen.board->scores, &submission->write);
        }
    }
    for (struct submission *submission = batch->submissions; submission < end; submission++) {
        if (!submission->error) {
            submission->error = scores_finish_write(&submission->write);
        }
    }
}

/* Each board's members are ranked in one list, by the rows that the batch left them with. */
static void rank_all(struct batch *batch) {
    g_autoptr(GList) shares = g_hash_table_get_values(batch->shares);
    for (GList *link = shares; link; link = link->next) {
        struct board_writes *share = link->data;
        share->screen = screen_new(batch->call->arena, share->screen.board, share->count);
    }
    for (size_t i = 0; i < batch->count; i++) {
        struct submission *submission = &batch->submissions[i];
        if (!submission->error || submission->error->reason == REASON_SCORE_OVERFLOW) {
            *screen_name(&submission->share->screen, submission->write.member) =
                submission->write.after;
        }
    }
    for (GList *link = shares; link; link = link->next) {
        struct board_writes *share = link->data;
        share->ranked = !screen_splice(&share->screen, 0);
    }
}

/* A row that a later item replaced is in no list, so it has no rank. */
static Rankfeed__V1__Entry *entry_after(const struct submission *submission) {
    struct screen *screen = &submission->share->screen;
    const struct live_row *after = &submission->write.after;
    const struct live_row *last =
        submission->share->ranked ? screen_name(screen, after->row.member) : NULL;
    bool listed = last && row_compare(&last->row, &after->row) == 0;
    return after->exists ? entry_new(screen, &after->row, listed ? last->position : UNRANKED)
                         : NULL;
}

static Rankfeed__V1__SubmitScoreResult *result_of(struct arena *arena,
                                                  const struct submission *submission) {
    Rankfeed__V1__SubmitScoreResult *result =
        message_new(arena, &rankfeed__v1__submit_score_result__descriptor);
    if (submission->error) {
        result->code = (int32_t)submission->error->code;
        result->message = message_string(submission->error->message);
    } else {
        result->entry = entry_after(submission);
    }
    return result;
}

const struct error *batch_submit_scores(struct rpc_call *call) {
    const Rankfeed__V1__BatchSubmitScoresRequest *request = call->request;
    Rankfeed__V1__BatchSubmitScoresResponse *response = call->response;
    size_t count = request->n_submissions;
    const struct error *error = check_count(call->arena, "submissions", count, LIMIT_BATCH_ITEMS);
    if (error) {
        return error;
    }

    g_autoptr(GHashTable) shares = g_hash_table_new(g_str_hash, g_str_equal);
    struct batch batch = {call, arena_alloc(call->arena, count * sizeof(struct submission)), count,
                          shares, clock_wall_ms()};
    for (size_t i = 0; i < count; i++) {
        error = admit(&batch, request->submissions[i], &batch.submissions[i]);
        /* Or each item would wait for Redis in turn. Nothing has been written. */
        if (error && error->reason == REASON_STORAGE_UNAVAILABLE) {
            return error;
        }
        batch.submissions[i].error = error;
    }
    write_all(&batch);
    if (!request->skip_ranks) {
        rank_all(&batch);
    }
    response->n_results = count;
    response->results = ARENA_NEW(call->arena, Rankfeed__V1__SubmitScoreResult *, count);
    for (size_t i = 0; i < count; i++) {
        response->results[i] = result_of(call->arena, &batch.submissions[i]);
    }
    return NULL;
}

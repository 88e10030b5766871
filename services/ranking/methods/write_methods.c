#include "ranking/methods/methods.h"

#include "base/check.h"
#include "base/limits.h"
#include "ranking/methods/submission.h"
#include "ranking/reading/entry.h"

static Rankfeed__V1__Entry *entry_if_any(const struct screen *screen, const struct live_row *row) {
    return row->exists || row->hidden ? entry_message(screen, entry_of(row)) : nullptr;
}

/* Gives both of the write's rows their ranks: the earlier one the rank that it would have. */
static bool rank_write(struct screen *screen, struct score_write *write) {
    if (write->ranked) {
        screen->answer.total = write->total;
        return true;
    }
    struct live_row *named = screen_name(screen, write->member);
    screen->rows_given = true;
    if (write->changed && write->before.exists && !screen->edition.board->store.live) {
        *named = write->before;
        write->before.rank = screen_ask(screen) || screen_is_final(screen) ? 0 : named->rank;
    }
    *named = write->after;
    if (screen_ask(screen)) {
        write->before.rank = 0;
        return false;
    }
    write->after = *named;
    write->before = write->changed ? write->before : *named;
    return true;
}

const struct error *submit_score(struct rpc_call *call) {
    Rankfeed__V1__SubmitScoreResponse *response = call->response;
    struct submission submission;
    struct score_write *write = &submission.write;
    int64_t now_ms = clock_wall_ms();
    const struct error *error =
        submission_prepare(&submission, call->context, call->arena, call->request, now_ms, nullptr);
    if (error) {
        return error;
    }
    write->wants_rank = submission.edition.board->store.live;
    submission_start(&submission);
    error = submission_finish(&submission);
    if (error) {
        return error;
    }

    /* The write is stored, so from here on the call succeeds. */
    struct screen screen;
    screen_init(&screen, call->arena, submission.edition, 1);
    screen.asked_ms = now_ms;
    bool ranked = rank_write(&screen, write);
    response->entry = entry_if_any(&screen, &write->after);
    response->previous_entry = entry_if_any(&screen, &write->before);
    response->changed = write->changed;
    response->view = ranked ? screen_view(&screen) : nullptr;
    response->ranks_unavailable = !ranked;
    return nullptr;
}

/* An edition's share of a batch. */
struct share {
    struct screen screen;
    size_t count;
    struct item **last_items; /* Of each named member. */
    bool ranked;
};

struct item {
    const struct error *error;
    bool started;
    struct submission submission;
    struct share *share;
};

static bool share_one_time(const Rankfeed__V1__BatchSubmitScoresRequest *request) {
    for (size_t i = 1; i < request->n_submissions; i++) {
        const Google__Protobuf__Timestamp *a = request->submissions[0]->event_time;
        const Google__Protobuf__Timestamp *b = request->submissions[i]->event_time;
        if (a && b ? a->seconds != b->seconds || a->nanos != b->nanos : a != b) {
            return false;
        }
    }
    return true;
}

static const struct error *check_batch(struct arena *arena,
                                       const Rankfeed__V1__BatchSubmitScoresRequest *request) {
    constexpr int64_t FURTHEST_OFFSET = 1'000'000'000'000;
    const struct error *error =
        check_count(arena, "submissions", request->n_submissions, LIMIT_BATCH_ITEMS);
    error = error ? error : check_optional_id(arena, "sequence_id", request->sequence_id);
    if (!error && (request->sequence_offset < 0 || request->sequence_offset > FURTHEST_OFFSET)) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "sequence_offset must be from 0 to 10^12");
    }
    if (!error && request->sequence_ignores_time && !share_one_time(request)) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "sequence_ignores_time needs one event_time for all submissions");
    }
    return error;
}

/* Periods are written side by side, so each has its own progress. Writes for "now" share theirs,
 * since another attempt may find another period. */
static void place_in_sequence(const Rankfeed__V1__BatchSubmitScoresRequest *request, size_t index,
                              struct submission *submission) {
    bool dated = request->submissions[index]->event_time && !request->sequence_ignores_time;
    uint64_t seed = dated ? (uint64_t)submission->edition.period.label : UINT64_MAX;
    submission->write.sequence = bytes_hash(bytes_of(request->sequence_id), seed) | 1;
    submission->write.position = request->sequence_offset + (int64_t)index + 1;
}

static const struct error *prepare_all(struct rpc_call *call, struct item *items) {
    const Rankfeed__V1__BatchSubmitScoresRequest *request = call->request;
    int64_t now_ms = clock_wall_ms();
    const struct edition *last = nullptr;
    for (size_t i = 0; i < request->n_submissions; i++) {
        const struct error *error =
            submission_prepare(&items[i].submission, call->context, call->arena,
                               request->submissions[i], now_ms, last);
        /* Or each item would wait for Redis in turn. Nothing has been written. */
        if (error && error->reason == REASON_STORAGE_UNAVAILABLE) {
            return error;
        }
        /* Or the sequence would move past a write that is yet to be made. */
        if (error && *request->sequence_id && !code_is_refusal(error->code)) {
            return error;
        }
        if (!error && *request->sequence_id) {
            place_in_sequence(request, i, &items[i].submission);
        }
        items[i].error = error;
        items[i].started = !error;
        items[i].share = nullptr;
        last = error ? last : &items[i].submission.edition;
    }
    return nullptr;
}

/* Whether Redis said what the member's row is. */
static bool has_row(const struct item *item) {
    return item->started && !item->submission.write.passed &&
           (!item->error || item->error->reason == REASON_SCORE_OVERFLOW);
}

static void deal_shares(struct arena *arena, struct item *items, size_t count, GHashTable *shares) {
    for (struct item *item = items; item < items + count; item++) {
        const struct edition *edition = &item->submission.edition;
        item->share = has_row(item) ? g_hash_table_lookup(shares, edition->state) : nullptr;
        if (has_row(item) && !item->share) {
            item->share = ARENA_NEW(arena, struct share, 1);
            item->share->screen = (struct screen){.arena = arena, .edition = *edition};
            g_hash_table_insert(shares, edition->state, item->share);
        }
        if (item->share) {
            item->share->count++;
        }
    }
}

/* Each edition's members are ranked in one list, by the rows that the batch left them with. */
static void rank_shares(struct arena *arena, struct item *items, size_t count, GHashTable *shares) {
    g_autoptr(GList) all = g_hash_table_get_values(shares);
    for (GList *link = all; link; link = link->next) {
        struct share *share = link->data;
        screen_init(&share->screen, arena, share->screen.edition, share->count);
        share->screen.rows_given = true;
        share->last_items = ARENA_NEW(arena, struct item *, share->count);
    }
    for (struct item *item = items; item < items + count; item++) {
        if (item->share) {
            struct screen *screen = &item->share->screen;
            struct live_row *named = screen_name(screen, item->submission.write.member);
            *named = item->submission.write.after;
            item->share->last_items[named - screen->question.named] = item;
        }
    }
    for (GList *link = all; link; link = link->next) {
        struct share *share = link->data;
        share->ranked = !screen_ask(&share->screen);
    }
}

/* A row that a later item replaced is in no list, so it has no rank. */
static Rankfeed__V1__Entry *entry_after(const struct item *item) {
    struct screen *screen = &item->share->screen;
    const struct live_row *after = &item->submission.write.after;
    if (item->share->ranked) {
        const struct live_row *named = screen_name(screen, after->row.member);
        const struct item *last = item->share->last_items[named - screen->question.named];
        bool stands = row_compare(&last->submission.write.after.row, &after->row) == 0;
        after = stands && (named->exists || named->hidden) ? named : after;
    }
    return entry_if_any(screen, after);
}

static Rankfeed__V1__SubmitScoreResult *result_of(struct arena *arena, const struct item *item) {
    Rankfeed__V1__SubmitScoreResult *result =
        message_new(arena, &rankfeed__v1__submit_score_result__descriptor);
    if (item->error) {
        result->code = (int32_t)item->error->code;
        result->message = message_string(item->error->message);
        result->reason = message_string(error_reason_name(item->error->reason));
    } else if (item->share) {
        result->entry = entry_after(item);
    } else {
        result->repeated = item->submission.write.passed;
    }
    return result;
}

const struct error *batch_submit_scores(struct rpc_call *call) {
    const Rankfeed__V1__BatchSubmitScoresRequest *request = call->request;
    Rankfeed__V1__BatchSubmitScoresResponse *response = call->response;
    size_t count = request->n_submissions;
    const struct error *error = check_batch(call->arena, request);
    struct item *items = arena_alloc(call->arena, error ? 0 : count * sizeof *items);
    error = error ? error : prepare_all(call, items);
    if (error) {
        return error;
    }
    for (struct item *item = items; item < items + count; item++) {
        if (item->started) {
            submission_start(&item->submission);
        }
    }
    for (struct item *item = items; item < items + count; item++) {
        item->error = item->started ? submission_finish(&item->submission) : item->error;
    }

    g_autoptr(GHashTable) shares = g_hash_table_new(nullptr, nullptr);
    deal_shares(call->arena, items, count, shares);
    if (!request->skip_ranks) {
        rank_shares(call->arena, items, count, shares);
    }
    response->n_results = count;
    response->results = ARENA_NEW(call->arena, Rankfeed__V1__SubmitScoreResult *, count);
    for (size_t i = 0; i < count; i++) {
        response->results[i] = result_of(call->arena, &items[i]);
    }
    return nullptr;
}

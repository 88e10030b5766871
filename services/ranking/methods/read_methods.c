#include "ranking/methods/methods.h"

#include "base/check.h"
#include "base/limits.h"
#include "ranking/reading/page.h"

enum {
    USUAL_AROUND_SIZE = 11,
    USUAL_PAGE_SIZE = 100,
};

const struct error *get_around(struct rpc_call *call) {
    const Rankfeed__V1__GetAroundRequest *request = call->request;
    Rankfeed__V1__GetAroundResponse *response = call->response;
    if (request->size < 0 || request->size > LIMIT_ENTRIES_PAGE) {
        return error_new(call->arena, REASON_INVALID_ARGUMENT, "size must be from 0 to %d",
                         LIMIT_ENTRIES_PAGE);
    }
    struct read read;
    const struct read_request asked = {request->board_id,
                                       request->at,
                                       request->min_version,
                                       request->require_final,
                                       request->member_id,
                                       "live_member_ids",
                                       request->live_member_ids,
                                       request->n_live_member_ids,
                                       .group_id = request->group_id};
    const struct error *error = check_id(call->arena, "member_id", request->member_id);
    error = error ? error : read_open(call->context, call->arena, &asked, &read);
    if (error) {
        return error;
    }

    /* Fetch the viewer's live score, place it, and take the rows around it. */
    struct screen *screen = &read.screen;
    struct page page = {.named_members = page_hash_names(&asked)};
    screen->question.anchor = ANCHOR_VIEWER;
    screen->question.size = request->size ? (size_t)request->size : USUAL_AROUND_SIZE;
    error = page_read(&read, &page);
    if (!error && page.entries.count == 0) {
        return error_new(call->arena, REASON_MEMBER_NOT_RANKED, "member_id \"%s\" is not ranked %s",
                         request->member_id, read.group ? "in this group" : "on this board");
    }
    error = error || !request->with_metadata ? error : entries_add_metadata(screen, page.entries);

    entries_set(screen, &response->base, page.entries);
    response->next_page_token = page.next_token;
    response->previous_page_token = page.previous_token;
    response->view = screen_view(screen);
    return error;
}

static const struct error *add_viewer(const struct read *read, bool with_metadata,
                                      Rankfeed__V1__ListEntriesResponse *response) {
    const struct screen *screen = &read->screen;
    const struct live_row *viewer = &screen->question.named[0];
    if (!viewer->exists && !viewer->hidden) {
        return nullptr;
    }
    struct entry entry = entry_of(viewer);
    struct entries group = entries_of_group(screen, read->group, read->group_size);
    for (size_t i = 0; i < group.count; i++) {
        entry = group.at[i].row == entry.row ? group.at[i] : entry;
    }
    const struct error *error =
        with_metadata ? entries_add_metadata(screen, (struct entries){&entry, 1}) : nullptr;
    response->viewer_entry = entry_message(screen, entry);
    return error;
}

const struct error *list_entries(struct rpc_call *call) {
    const Rankfeed__V1__ListEntriesRequest *request = call->request;
    Rankfeed__V1__ListEntriesResponse *response = call->response;

    struct read read;
    const struct read_request asked = {request->board_id,        request->at,
                                       request->min_version,     request->require_final,
                                       request->viewer_id,       "live_member_ids",
                                       request->live_member_ids, request->n_live_member_ids,
                                       request->group_id,        .token = request->page_token};
    size_t size = 0;
    const struct error *error = check_page_size(call->arena, request->page_size, USUAL_PAGE_SIZE,
                                                LIMIT_ENTRIES_PAGE, &size);
    error = error ? error : check_optional_id(call->arena, "viewer_id", request->viewer_id);
    error = error ? error : read_open(call->context, call->arena, &asked, &read);
    if (error) {
        return error;
    }
    struct screen *screen = &read.screen;
    struct page page = {.named_members = page_hash_names(&asked)};
    screen->question.size = size;
    error = page_locate(&read, request, &page);
    error = error ? error : page_read(&read, &page);
    error = error || !request->with_metadata ? error : entries_add_metadata(screen, page.entries);
    error =
        error || !*request->viewer_id ? error : add_viewer(&read, request->with_metadata, response);

    entries_set(screen, &response->base, page.entries);
    response->next_page_token = page.next_token;
    response->previous_page_token = page.previous_token;
    response->view = screen_view(screen);
    return error;
}

const struct error *get_ranks(struct rpc_call *call) {
    const Rankfeed__V1__GetRanksRequest *request = call->request;
    Rankfeed__V1__GetRanksResponse *response = call->response;

    struct read read;
    struct screen *screen = &read.screen;
    const struct read_request asked = {request->board_id,
                                       request->at,
                                       request->min_version,
                                       request->require_final,
                                       .others_field = "member_ids",
                                       .others = request->member_ids,
                                       .other_count = request->n_member_ids};
    const struct error *error = read_open(call->context, call->arena, &asked, &read);
    error = error ? error : screen_ask(screen);
    if (error) {
        return error;
    }
    size_t count = screen->question.named_count;
    struct live_row **named = ARENA_NEW(call->arena, struct live_row *, count);
    for (size_t i = 0; i < count; i++) {
        named[i] = &screen->question.named[i];
    }
    struct entries entries = entries_of_group(screen, named, count);
    response->missing_member_ids = ARENA_NEW(call->arena, char *, count - entries.count);
    for (size_t i = 0; i < count; i++) {
        if (named[i]->hidden) {
            entries.at[entries.count++] = entry_of(named[i]);
        } else if (!named[i]->exists) {
            response->missing_member_ids[response->n_missing_member_ids++] =
                message_string(named[i]->row.member.data);
        }
    }
    error = request->with_metadata ? entries_add_metadata(screen, entries) : nullptr;
    entries_set(screen, &response->base, entries);
    response->view = screen_view(screen);
    return error;
}

const struct error *count_entries(struct rpc_call *call) {
    const Rankfeed__V1__CountEntriesRequest *request = call->request;
    Rankfeed__V1__CountEntriesResponse *response = call->response;

    struct read read;
    const struct read_request asked = {request->board_id,
                                       request->at,
                                       request->min_version,
                                       request->require_final,
                                       .others_field = "live_member_ids",
                                       .others = request->live_member_ids,
                                       .other_count = request->n_live_member_ids};
    const struct error *error =
        check_count(call->arena, "scores", request->n_scores, LIMIT_COUNTED_SCORES);
    error = error ? error : read_open(call->context, call->arena, &asked, &read);
    if (error) {
        return error;
    }
    struct question *question = &read.screen.question;
    question->counted = ARENA_NEW(call->arena, struct placed_row, request->n_scores);
    question->counted_count = request->n_scores;
    for (size_t i = 0; i < request->n_scores; i++) {
        question->counted[i].row =
            row_score_end(read.screen.edition.board->store.directions, request->scores[i]);
    }
    error = screen_ask(&read.screen);
    response->counts = ARENA_NEW(call->arena, int64_t, request->n_scores);
    for (; response->n_counts < request->n_scores; response->n_counts++) {
        response->counts[response->n_counts] = question->counted[response->n_counts].position;
    }
    response->view = screen_view(&read.screen);
    return error;
}

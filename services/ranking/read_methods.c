#include "ranking/methods.h"

#include "base/check.h"
#include "base/limits.h"
#include "ranking/entry.h"
#include "ranking/page.h"

#include <stdlib.h>

enum {
    USUAL_AROUND_SIZE = 11,
    USUAL_PAGE_SIZE = 100,
};

/* What every read names. */
struct naming {
    const char *board_id;
    const char *viewer_id; /* Empty: none. Otherwise the screen's first named member. */
    const char *others_field;
    char *const *others;
    size_t other_count;
    int64_t min_version;
};

static const struct error *open_screen(struct rpc_call *call, struct naming naming,
                                       struct screen *screen) {
    struct board *board = NULL;
    const struct error *error = check_ids(call->arena, naming.others_field, naming.others,
                                          naming.other_count, LIMIT_NAMED_MEMBERS);
    error = error ? error : boards_get(call->context, call->arena, naming.board_id, &board);
    if (error) {
        return error;
    }
    *screen = screen_new(call->arena, board, 1 + naming.other_count);
    if (*naming.viewer_id) {
        screen_name(screen, bytes_of(naming.viewer_id));
    }
    screen_name_all(screen, naming.others, naming.other_count);
    return screen_load(screen, naming.min_version);
}

const struct error *get_around(struct rpc_call *call) {
    const Rankfeed__V1__GetAroundRequest *request = call->request;
    Rankfeed__V1__GetAroundResponse *response = call->response;
    if (request->size < 0 || request->size > LIMIT_ENTRIES_PAGE) {
        return error_new(call->arena, REASON_INVALID_ARGUMENT, "size must be from 0 to %d",
                         LIMIT_ENTRIES_PAGE);
    }

    /* Fetch the viewer's live score, and place it in the snapshot. */
    struct screen screen;
    struct naming naming = {request->board_id,          request->member_id,
                            "live_member_ids",          request->live_member_ids,
                            request->n_live_member_ids, request->min_version};
    const struct error *error = check_id(call->arena, "member_id", request->member_id);
    error = error ? error : open_screen(call, naming, &screen);
    if (error) {
        return error;
    }
    const struct live_row *viewer = &screen.named[0];
    if (!viewer->exists) {
        return error_new(call->arena, REASON_MEMBER_NOT_RANKED,
                         "member_id \"%s\" has no score on this board", request->member_id);
    }

    /* Take the rows around it. */
    size_t size = request->size ? (size_t)request->size : USUAL_AROUND_SIZE;
    struct page page = {.window = window_around(screen.list->total, viewer->position, size),
                        .arguments.named_members =
                            page_hash_names(request->member_id, request->live_member_ids,
                                            request->n_live_member_ids)};
    error = page_fill(&screen, &page, &response->base);
    response->next_page_token = page.next_token;
    response->previous_page_token = page.previous_token;
    response->view = screen_view(&screen);
    return error;
}

const struct error *list_entries(struct rpc_call *call) {
    const Rankfeed__V1__ListEntriesRequest *request = call->request;
    Rankfeed__V1__ListEntriesResponse *response = call->response;

    size_t size = 0;
    struct screen screen;
    struct page page;
    struct naming naming = {request->board_id,          request->viewer_id,
                            "live_member_ids",          request->live_member_ids,
                            request->n_live_member_ids, request->min_version};
    const struct error *error = check_page_size(call->arena, request->page_size, USUAL_PAGE_SIZE,
                                                LIMIT_ENTRIES_PAGE, &size);
    error = error ? error : check_optional_id(call->arena, "viewer_id", request->viewer_id);
    error = error ? error : open_screen(call, naming, &screen);
    error = error ? error : page_locate(&screen, request, size, &page);
    error = error ? error : page_fill(&screen, &page, &response->base);
    if (error) {
        return error;
    }
    response->next_page_token = page.next_token;
    response->previous_page_token = page.previous_token;
    response->view = screen_view(&screen);
    if (*request->viewer_id && screen.named[0].exists) {
        response->viewer_entry = entry_new(&screen, &screen.named[0].row, screen.named[0].position);
    }
    return NULL;
}

static int compare_ranks(const void *a, const void *b) {
    int64_t first = (*(Rankfeed__V1__Entry *const *)a)->rank;
    int64_t second = (*(Rankfeed__V1__Entry *const *)b)->rank;
    return (first > second) - (first < second);
}

const struct error *get_ranks(struct rpc_call *call) {
    const Rankfeed__V1__GetRanksRequest *request = call->request;
    Rankfeed__V1__GetRanksResponse *response = call->response;

    struct screen screen;
    struct naming naming = {request->board_id,     "",
                            "member_ids",          request->member_ids,
                            request->n_member_ids, request->min_version};
    const struct error *error = open_screen(call, naming, &screen);
    if (error) {
        return error;
    }
    response->entries = ARENA_NEW(call->arena, Rankfeed__V1__Entry *, screen.named_count);
    response->missing_member_ids = ARENA_NEW(call->arena, char *, screen.named_count);
    for (size_t i = 0; i < screen.named_count; i++) {
        const struct live_row *named = &screen.named[i];
        if (named->exists) {
            response->entries[response->n_entries++] =
                entry_new(&screen, &named->row, named->position);
        } else {
            response->missing_member_ids[response->n_missing_member_ids++] =
                message_string(named->row.member.data);
        }
    }
    qsort(response->entries, response->n_entries, sizeof(Rankfeed__V1__Entry *), compare_ranks);
    for (size_t i = 0; i < response->n_entries; i++) {
        response->entries[i]->group_rank = (int64_t)i + 1;
    }
    response->view = screen_view(&screen);
    return NULL;
}

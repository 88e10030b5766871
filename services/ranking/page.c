/* A token holds a bound between two rows rather than a position, so a listing goes on from the
 * last row given, however the rows before it have moved. */
#include "ranking/page.h"

#include "ranking/entry.h"
#include "rpc/message.h"

#define START(name) RANKFEED__V1__LIST_ENTRIES_REQUEST__START_START_##name

static struct bytes scope_of(const struct screen *screen) {
    return bytes_of_number(screen->arena, screen->board->record.incarnation, sizeof(uint64_t));
}

static uint32_t nonzero(uint64_t hash) {
    return (uint32_t)hash | 1;
}

uint32_t page_hash_names(const char *viewer_id, char *const *live_ids, size_t live_count) {
    uint64_t hash = bytes_hash(bytes_of(viewer_id), 0);
    for (size_t i = 0; i < live_count; i++) {
        hash += bytes_hash(bytes_of(live_ids[i]), 1);
    }
    return nonzero(hash);
}

static PageToken arguments_of(const Rankfeed__V1__ListEntriesRequest *request) {
    char start[sizeof(uint64_t)];
    bytes_put_number(start, request->start_case ? (uint64_t)request->start_position : 0,
                     sizeof start);
    return (PageToken){
        .named_members = page_hash_names(request->viewer_id, request->live_member_ids,
                                         request->n_live_member_ids),
        .start = nonzero(bytes_hash((struct bytes){start, sizeof start}, request->start_case)),
    };
}

static const struct error *place_bound(const struct screen *screen, struct row bound,
                                       int64_t *position) {
    struct placed_row placed = {.row = bound};
    const struct error *error = screen->list->place(screen->list, screen->arena, &placed, 1);
    *position = placed.position;
    return error;
}

static const struct error *follow_token(const struct screen *screen,
                                        const Rankfeed__V1__ListEntriesRequest *request,
                                        size_t size, struct page *page) {
    PageToken token;
    const struct error *error =
        page_token_read(screen->arena, BYTES_LIST(scope_of(screen)), request->page_token, &token);
    if (error) {
        return error;
    }
    /* The start has done its work, so the caller may repeat it or leave it out. A token without one
     * is from GetAround, and may also lead on to the board as everyone sees it. */
    bool names_nobody = !*request->viewer_id && request->n_live_member_ids == 0;
    struct row bound;
    if ((token.named_members != page->arguments.named_members && (token.start || !names_nobody)) ||
        (request->start_case && token.start != page->arguments.start) ||
        !row_decode(page_token_key(&token), &bound)) {
        return page_token_refusal(screen->arena);
    }
    page->arguments.start = token.start;
    int64_t position = 0;
    error = place_bound(screen, bound, &position);
    page->window = token.backward ? window_before(position, size)
                                  : window_from(screen->list->total, position, size);
    return error;
}

const struct error *page_locate(const struct screen *screen,
                                const Rankfeed__V1__ListEntriesRequest *request, size_t size,
                                struct page *page) {
    *page = (struct page){.arguments = arguments_of(request)};
    if (*request->page_token) {
        return follow_token(screen, request, size, page);
    }
    const struct error *error = NULL;
    int64_t position = 0;
    if (request->start_case == START(SCORE)) {
        error = place_bound(
            screen, row_score_bound(screen->board->directions, request->start_score), &position);
    } else if (request->start_case == START(POSITION) && request->start_position < 0) {
        error = error_new(screen->arena, REASON_INVALID_ARGUMENT, "start_position is negative");
    } else if (request->start_case == START(POSITION)) {
        position = MAX(request->start_position - 1, 0);
    }
    page->window = window_from(screen->list->total, position, size);
    return error;
}

static char *token_at(const struct screen *screen, const struct page *page, struct row bound,
                      bool backward) {
    PageToken token = page_token_at(row_encode(screen->arena, &bound));
    token.backward = backward;
    token.named_members = page->arguments.named_members;
    token.start = page->arguments.start;
    return page_token_write(screen->arena, BYTES_LIST(scope_of(screen)), &token);
}

const struct error *page_fill(const struct screen *screen, struct page *page,
                              ProtobufCMessage *response) {
    /* An empty page is at one end of the list, and these lead back into it. */
    const struct row before_all = {.member = BYTES("")};
    const struct row after_all = {{UINT64_MAX, UINT64_MAX, UINT64_MAX}, BYTES("")};

    struct row *rows = NULL;
    const struct error *error = screen_read(screen, page->window, &rows);
    if (error) {
        return error;
    }
    size_t count = page->window.count;
    entries_set(screen, response, rows, page->window);
    page->previous_token = page->next_token = message_string("");
    if (page->window.first > 0) {
        page->previous_token = token_at(screen, page, count ? rows[0] : after_all, true);
    }
    if (page->window.first + (int64_t)count < screen->list->total) {
        page->next_token =
            token_at(screen, page,
                     count ? row_successor(screen->arena, &rows[count - 1]) : before_all, false);
    }
    return NULL;
}

/* A token holds a bound between two rows rather than a position, so a listing goes on from the
 * last row given, however the rows before it have moved. */
#include "ranking/reading/page.h"

#include "rpc/message.h"

#define START(name) RANKFEED__V1__LIST_ENTRIES_REQUEST__START_START_##name

static uint32_t nonzero(uint64_t hash) {
    return (uint32_t)hash | 1;
}

uint32_t page_hash_names(const struct read_request *request) {
    uint64_t hash = bytes_hash(bytes_of(request->viewer_id), 0);
    for (size_t i = 0; i < request->other_count; i++) {
        hash += bytes_hash(bytes_of(request->others[i]), 1);
    }
    return nonzero(hash);
}

static uint32_t hash_start(const Rankfeed__V1__ListEntriesRequest *request) {
    char start[sizeof(uint64_t)];
    bytes_put_number(start, request->start_case ? (uint64_t)request->start_position : 0,
                     sizeof start);
    return nonzero(bytes_hash((struct bytes){start, sizeof start}, request->start_case));
}

static const struct error *follow_token(struct read *read,
                                        const Rankfeed__V1__ListEntriesRequest *request,
                                        struct page *page) {
    const PageToken *token = &read->token;
    struct question *question = &read->screen.question;
    /* The start has done its work, so the caller may repeat it or leave it out. A token without one
     * is from GetAround, and may also lead on to the board as everyone sees it. */
    bool names_nobody = !*request->viewer_id && request->n_live_member_ids == 0;
    if ((token->named_members != page->named_members && (token->start || !names_nobody)) ||
        (request->start_case && token->start != page->start) ||
        !row_decode(page_token_key(token), &question->bound)) {
        return page_token_refusal(read->screen.arena);
    }
    page->start = token->start;
    read->screen.bound_place = token->place;
    question->anchor = token->backward ? ANCHOR_BEFORE_BOUND : ANCHOR_BOUND;
    return nullptr;
}

const struct error *page_locate(struct read *read, const Rankfeed__V1__ListEntriesRequest *request,
                                struct page *page) {
    struct question *question = &read->screen.question;
    page->start = hash_start(request);
    if (*request->page_token) {
        return follow_token(read, request, page);
    }
    if (request->start_case == START(SCORE)) {
        question->anchor = ANCHOR_BOUND;
        question->bound =
            row_score_bound(read->screen.edition.board->store.directions, request->start_score);
        return nullptr;
    }
    int64_t position = request->start_case == START(POSITION) ? request->start_position : 0;
    question->anchor = ANCHOR_POSITION;
    question->position = MAX(position, 1) - 1;
    return position < 0 ? error_new(read->screen.arena, REASON_INVALID_ARGUMENT,
                                    "start_position is negative")
                        : nullptr;
}

static char *token_at(const struct read *read, const struct page *page, struct row bound,
                      bool backward) {
    const struct screen *screen = &read->screen;
    PageToken token = page_token_at(row_encode(screen->arena, &bound));
    token.backward = backward;
    token.named_members = page->named_members;
    token.start = page->start;
    token.has_place = screen_is_final(screen) && !read->group;
    token.place.version = screen->snapshot.manifest.version;
    token.place.position =
        screen->answer.window.first + (backward ? 0 : (int64_t)screen->answer.window.count);
    return read_write_token(read, screen->arena, &token);
}

static void add_tokens(const struct read *read, struct page *page, struct window window,
                       int64_t total) {
    /* An empty page is at one end of the list, and these lead back into it. */
    const struct row before_all = {.member = BYTES("")};
    const struct row after_all = {{UINT64_MAX, UINT64_MAX, UINT64_MAX}, BYTES("")};

    const struct entry *entries = page->entries.at;
    size_t count = page->entries.count;
    page->previous_token = page->next_token = message_string("");
    if (window.first > 0) {
        page->previous_token = token_at(read, page, count ? *entries[0].row : after_all, true);
    }
    if (window.first + (int64_t)count < total) {
        page->next_token = token_at(
            read, page,
            count ? row_successor(read->screen.arena, entries[count - 1].row) : before_all, false);
    }
}

static int64_t find_anchor(const struct question *question, struct entries group) {
    int64_t position = question_has_bound(question) ? 0 : UNRANKED;
    for (size_t i = 0; i < group.count; i++) {
        if (question_has_bound(question)) {
            position += row_compare(group.at[i].row, &question->bound) < 0;
        } else if (group.at[i].row == &question->named[0].row) {
            position = (int64_t)i;
        }
    }
    return position;
}

/* The board is asked only for the members' ranks, and the window is cut from those. */
static const struct error *read_group(struct read *read, struct page *page) {
    struct screen *screen = &read->screen;
    struct question question = screen->question;
    screen->question.anchor = ANCHOR_NONE;
    const struct error *error = screen_ask(screen);
    if (!error) {
        struct entries all = entries_of_group(screen, read->group, read->group_size);
        struct window window =
            question_window(&question, (int64_t)all.count, find_anchor(&question, all));
        page->entries = (struct entries){all.at + window.first, window.count};
        add_tokens(read, page, window, (int64_t)all.count);
    }
    return error;
}

const struct error *page_read(struct read *read, struct page *page) {
    if (read->group) {
        return read_group(read, page);
    }
    struct screen *screen = &read->screen;
    const struct error *error = screen_ask(screen);
    if (!error) {
        page->entries = entries_in_window(screen);
        add_tokens(read, page, screen->answer.window, screen->answer.total);
    }
    return error;
}

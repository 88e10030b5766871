#include "feed/methods/methods.h"

#include "base/check.h"
#include "base/limits.h"
#include "feed/news/watchers.h"
#include "feed/reading/page.h"
#include "feed/reading/ranks.h"
#include "rpc/page_token.h"

enum { USUAL_PAGE_SIZE = 20 };

static const struct error *check_page(struct arena *arena, const char *user_id, int32_t page_size,
                                      size_t *size) {
    const struct error *error = check_id(arena, "user_id", user_id);
    return error ? error
                 : check_page_size(arena, page_size, USUAL_PAGE_SIZE, LIMIT_FEED_PAGE, size);
}

static Rankfeed__V1__FeedItem **items_of(struct arena *arena, const struct page *page) {
    Rankfeed__V1__FeedItem **items = ARENA_NEW(arena, Rankfeed__V1__FeedItem *, page->count);
    for (size_t i = 0; i < page->count; i++) {
        items[i] = message_new(arena, &rankfeed__v1__feed_item__descriptor);
        items[i]->post = post_message(arena, &page->posts[i]);
    }
    return items;
}

/* Going back in time. A page token is the last post given, and then the first page's progress. */

static struct ref last_given(const PageToken *token) {
    return token->key.size >= REF_SIZE ? ref_get(page_token_key(token).data) : REF_AFTER_ALL;
}

static char *next_page_token(struct arena *arena, struct bytes_list scope, const struct page *page,
                             struct bytes progress) {
    if (!page->more) {
        return message_string("");
    }
    PageToken token = page_token_at(bytes_join(
        arena, BYTES_LIST(ref_encode(arena, page->posts[page->count - 1].ref), progress)));
    return page_token_write(arena, scope, &token);
}

static char *newer_token(struct arena *arena, const char *user_id, struct bytes progress) {
    PageToken token = page_token_at(progress);
    return page_token_write(arena, BYTES_LIST(BYTES("newer"), bytes_of(user_id)), &token);
}

const struct error *get_feed(struct rpc_call *call) {
    const Rankfeed__V1__GetFeedRequest *request = call->request;
    Rankfeed__V1__GetFeedResponse *response = call->response;
    struct arena *arena = call->arena;
    const struct bytes user_id = bytes_of(request->user_id);
    const struct bytes_list scope = BYTES_LIST(BYTES("feed"), user_id, bytes_of(request->board_id));
    struct page page = {};
    PageToken token = {};
    struct viewer viewer;
    struct progress progress;
    const struct error *error = check_page(arena, request->user_id, request->page_size, &page.size);
    error = error ? error : check_optional_id(arena, "board_id", request->board_id);
    error = error ? error : page_token_read(arena, scope, request->page_token, &token);
    bool is_first = token.key.size < REF_SIZE;
    error = error ? error : viewer_open(call->context, arena, user_id, &viewer);
    error = error ? error
                  : page_read(&viewer, last_given(&token), &page, is_first ? &progress : nullptr);
    if (error) {
        return error;
    }

    struct bytes since = is_first ? progress_encode(arena, &progress)
                                  : bytes_after(page_token_key(&token), REF_SIZE);
    response->items = items_of(arena, &page);
    response->n_items = page.count;
    response->next_page_token = next_page_token(arena, scope, &page, since);
    response->newer_token = newer_token(arena, request->user_id, since);
    if (*request->board_id) {
        ranks_add(call->context, arena, request, response);
    }
    return nullptr;
}

const struct error *list_user_posts(struct rpc_call *call) {
    const Rankfeed__V1__ListUserPostsRequest *request = call->request;
    Rankfeed__V1__ListUserPostsResponse *response = call->response;
    struct arena *arena = call->arena;
    const struct bytes_list scope = BYTES_LIST(BYTES("posts"), bytes_of(request->user_id));
    struct page page = {};
    PageToken token;
    struct viewer viewer;
    const struct error *error = check_page(arena, request->user_id, request->page_size, &page.size);
    error = error ? error : page_token_read(arena, scope, request->page_token, &token);
    error = error ? error
                  : viewer_open_author(call->context, arena, bytes_of(request->user_id), &viewer);
    error = error ? error : page_read(&viewer, last_given(&token), &page, nullptr);
    if (error) {
        return error;
    }
    response->posts = ARENA_NEW(arena, Rankfeed__V1__Post *, page.count);
    for (; response->n_posts < page.count; response->n_posts++) {
        response->posts[response->n_posts] = post_message(arena, &page.posts[response->n_posts]);
    }
    response->next_page_token = next_page_token(arena, scope, &page, BYTES(""));
    return nullptr;
}

/* Coming forward. */

struct poller {
    struct feed *feed;
    const char *user_id;
    size_t page_size;
    bool has_progress;
    struct progress progress;
};

static const struct error *poller_open(struct poller *poller, struct arena *arena,
                                       int32_t page_size, const char *text) {
    const struct error *error = check_page(arena, poller->user_id, page_size, &poller->page_size);
    PageToken token;
    poller->has_progress = *text;
    if (!error && poller->has_progress &&
        (page_token_read(arena, BYTES_LIST(BYTES("newer"), bytes_of(poller->user_id)), text,
                         &token) ||
         !progress_decode(page_token_key(&token), &poller->progress))) {
        return error_new(arena, REASON_INVALID_PAGE_TOKEN,
                         "newer_token is damaged, or is not one of this user's");
    }
    return error;
}

static const struct error *poller_poll(struct poller *poller, struct arena *arena,
                                       struct viewer *viewer, struct page *page) {
    *page = (struct page){.size = poller->page_size};
    const struct error *error = viewer_open(poller->feed, arena, bytes_of(poller->user_id), viewer);
    if (error || poller->has_progress) {
        return error ? error : page_poll(viewer, &poller->progress, page);
    }
    poller->has_progress = true;
    return page_progress_now(viewer, &poller->progress);
}

static char *poller_token(const struct poller *poller, struct arena *arena) {
    return newer_token(arena, poller->user_id, progress_encode(arena, &poller->progress));
}

const struct error *poll_feed(struct rpc_call *call) {
    const Rankfeed__V1__PollFeedRequest *request = call->request;
    Rankfeed__V1__PollFeedResponse *response = call->response;
    struct poller poller = {call->context, .user_id = request->user_id};
    struct viewer viewer;
    struct page page;
    const struct error *error =
        poller_open(&poller, call->arena, request->page_size, request->newer_token);
    error = error ? error : poller_poll(&poller, call->arena, &viewer, &page);
    if (!error) {
        response->items = items_of(call->arena, &page);
        response->n_items = page.count;
        response->newer_token = poller_token(&poller, call->arena);
        response->more = page.more;
    }
    return error;
}

struct watch {
    struct poller poller;
    struct watcher *watcher;
    bool owes_message;
};

static rpc_handler take_turn;

static const struct error *await_turn(struct rpc_call *call) {
    const struct watch *watch = call->context;
    watcher_rest(watch->watcher, watch->owes_message);
    rpc_stream_rest(call, take_turn);
    return nullptr;
}

/* While the caller is slow to read, it holds this one message and nothing else. */
static const struct error *send_news(struct rpc_call *call, struct arena *arena) {
    struct watch *watch = call->context;
    struct viewer viewer;
    struct page page;
    const struct error *error = poller_poll(&watch->poller, arena, &viewer, &page);
    if (error) {
        return error;
    }
    watcher_end_turn(watch->watcher, viewer.inbox.authors);
    if (page.count == 0 && !watch->owes_message) {
        watch->owes_message = page.more;
        return await_turn(call);
    }
    Rankfeed__V1__WatchFeedResponse response = RANKFEED__V1__WATCH_FEED_RESPONSE__INIT;
    response.items = items_of(arena, &page);
    response.n_items = page.count;
    response.newer_token = poller_token(&watch->poller, arena);
    response.more = watch->owes_message = page.more;
    rpc_stream_post(call, &response.base);
    rpc_stream_rest(call, await_turn);
    return nullptr;
}

static const struct error *take_turn(struct rpc_call *call) {
    struct arena *arena = arena_new();
    const struct error *error = error_copy(call->arena, send_news(call, arena));
    arena_free(arena);
    return error;
}

const struct error *watch_feed(struct rpc_call *call) {
    struct feed *feed = call->context;
    const void *message = nullptr;
    const struct error *error = rpc_stream_read(call, call->arena, &message);
    const Rankfeed__V1__WatchFeedRequest *request = message;
    if (!request) {
        return error ? error
                     : error_new(call->arena, REASON_INVALID_ARGUMENT,
                                 "the call has no request message");
    }
    struct watch *watch = arena_alloc(call->arena, sizeof *watch);
    *watch = (struct watch){{feed, .user_id = request->user_id}, .owes_message = true};
    error = poller_open(&watch->poller, call->arena, request->page_size, request->newer_token);
    if (!error) {
        call->context = watch;
        watch->watcher = watcher_new(feed->watchers, call, bytes_of(request->user_id));
        rpc_stream_rest(call, take_turn);
    }
    return error;
}

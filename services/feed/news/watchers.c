#include "feed/news/watchers.h"

enum {
    TURNS_AT_ONCE = 64,
    BINS = 256 * 1024,
};

enum state { RESTING, DUE, IN_TURN, WRITING };

/* One watcher's interest in one author. Those in a bin are linked. */
struct interest {
    uint64_t author;
    struct watcher *watcher;
    struct interest *next;
    struct interest **link; /* What points to it. */
};

struct watcher {
    struct watchers *watchers;
    struct rpc_call *call;
    enum state state;
    bool has_news;
    GList link_among_all;
    GList link_among_due;
    struct interest in_reader;
    struct interest *in_authors;
    size_t author_count;
};

struct watchers {
    GQueue all;
    GQueue due;
    size_t in_turn;
    struct interest *bins[BINS];
};

struct watchers *watchers_new(struct arena *arena) {
    return ARENA_NEW(arena, struct watchers, 1);
}

/* Turns. */

static void give_turns(struct watchers *watchers) {
    while (watchers->due.head && watchers->in_turn < TURNS_AT_ONCE) {
        struct watcher *watcher = g_queue_pop_head_link(&watchers->due)->data;
        watcher->state = IN_TURN;
        watcher->has_news = false;
        watchers->in_turn++;
        rpc_stream_wake(watcher->call);
    }
}

static void tell(struct watcher *watcher) {
    watcher->has_news = true;
    if (watcher->state == RESTING) {
        watcher->state = DUE;
        g_queue_push_tail_link(&watcher->watchers->due, &watcher->link_among_due);
        give_turns(watcher->watchers);
    }
}

static void leave_turn(struct watcher *watcher) {
    watcher->watchers->in_turn -= watcher->state == IN_TURN;
    watcher->state = WRITING;
    give_turns(watcher->watchers);
}

void watcher_rest(struct watcher *watcher, bool more) {
    watcher->state = RESTING;
    if (more || watcher->has_news) {
        tell(watcher);
    }
}

/* Interests. */

static void add_interest(struct interest *interest, struct watcher *watcher, uint64_t author) {
    struct interest **bin = &watcher->watchers->bins[author % BINS];
    *interest = (struct interest){author, watcher, *bin, bin};
    if (interest->next) {
        interest->next->link = &interest->next;
    }
    *bin = interest;
}

static void remove_interest(const struct interest *interest) {
    *interest->link = interest->next;
    if (interest->next) {
        interest->next->link = interest->link;
    }
}

/* Returns whether they are others than before. */
static bool set_authors(struct watcher *watcher, struct author_set authors) {
    bool same = watcher->author_count == authors.count;
    for (size_t i = 0; same && i < authors.count; i++) {
        same = watcher->in_authors[i].author == authors.numbers[i];
    }
    if (same) {
        return false;
    }
    for (size_t i = 0; i < watcher->author_count; i++) {
        remove_interest(&watcher->in_authors[i]);
    }
    watcher->in_authors = g_renew(struct interest, watcher->in_authors, authors.count);
    watcher->author_count = authors.count;
    for (size_t i = 0; i < authors.count; i++) {
        add_interest(&watcher->in_authors[i], watcher, authors.numbers[i]);
    }
    return true;
}

void watcher_end_turn(struct watcher *watcher, struct author_set authors) {
    watcher->has_news |= set_authors(watcher, authors);
    leave_turn(watcher);
}

void watchers_hear(struct watchers *watchers, struct news news) {
    if (news.kind == NEWS_REVISED || ref_is_import(news.ref)) {
        return;
    }
    for (const struct interest *interest = watchers->bins[news.ref.author % BINS]; interest;
         interest = interest->next) {
        if (interest->author == news.ref.author) {
            tell(interest->watcher);
        }
    }
}

void watchers_wake_all(struct watchers *watchers) {
    for (GList *link = watchers->all.head; link; link = link->next) {
        tell(link->data);
    }
}

/* Coming and going. */

static void remove_watcher(void *context) {
    struct watcher *watcher = context;
    if (watcher->state == DUE) {
        g_queue_unlink(&watcher->watchers->due, &watcher->link_among_due);
    }
    leave_turn(watcher);
    set_authors(watcher, (struct author_set){});
    remove_interest(&watcher->in_reader);
    g_queue_unlink(&watcher->watchers->all, &watcher->link_among_all);
}

struct watcher *watcher_new(struct watchers *watchers, struct rpc_call *call,
                            struct bytes user_id) {
    struct watcher *watcher = arena_alloc(call->arena, sizeof *watcher);
    *watcher = (struct watcher){watchers, call, .link_among_all.data = watcher,
                                .link_among_due.data = watcher};
    g_queue_push_tail_link(&watchers->all, &watcher->link_among_all);
    add_interest(&watcher->in_reader, watcher, user_hash(user_id));
    arena_defer(call->arena, remove_watcher, watcher);
    tell(watcher);
    return watcher;
}

#include "feed/news/bulletin.h"

#include "feed/news/copies.h"
#include "feed/news/watchers.h"
#include "loop/group.h"

#include "announce.lua.h"

#define BULLETIN_KEY BYTES("{feed}bulletin")
#define PULL_AUTHORS_KEY BYTES("{feed}pull-authors")

enum {
    NEWS_PER_ENTRY = 32, /* Every read fetches the last entry again. */
    NEWS_PER_SCRIPT = 64 * NEWS_PER_ENTRY,
    ENTRIES_KEPT = 20000,
    ENTRIES_PER_READ = 256,
    AUTHORS_PER_READ = 1000,
    FOLLOW_EVERY_MS = 40,
    LOW_BITS = 16 * 1024,
    LONGEST_ID = 2 * BYTES_DECIMAL_MAX + 1,
};

struct bulletin {
    struct feed *feed;
    struct group follower;

    /* The last entry that it has heard, or empty if there was none. */
    char last_id[LONGEST_ID + 1];
    uint64_t epoch; /* Rises each time that it loses its place. */
    uint64_t era;   /* Redis's, when it found its place. */
    bool has_place;
    bool starting;
    struct latch started;

    GHashTable *pull_authors;
    /* Spares most lookups: a read makes one for each author that is followed. */
    bool low_bits_seen[LOW_BITS];
};

/* Announcing. */

static struct bytes authors_in(struct arena *arena, const struct news *news, size_t count,
                               enum news_kind kind) {
    char *authors = arena_alloc(arena, count * AUTHOR_SIZE);
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        if (news[i].kind == kind) {
            bytes_put_number(authors + size, news[i].ref.author, AUTHOR_SIZE);
            size += AUTHOR_SIZE;
        }
    }
    return (struct bytes){authors, size};
}

static struct redis_command *send_news(struct redis *redis, struct arena *arena,
                                       const struct news *news, size_t count) {
    struct bytes *arguments = ARENA_NEW(arena, struct bytes, 4 + count / NEWS_PER_ENTRY);
    size_t filled = 0;
    arguments[filled++] = bytes_decimal(arena, ENTRIES_KEPT);
    arguments[filled++] = authors_in(arena, news, count, NEWS_PULLED);
    arguments[filled++] = authors_in(arena, news, count, NEWS_ERASED);
    char *encoded = arena_alloc(arena, count * NEWS_SIZE);
    for (size_t i = 0; i < count; i++) {
        news_put(encoded + i * NEWS_SIZE, news[i]);
    }
    for (size_t first = 0; first < count; first += NEWS_PER_ENTRY) {
        arguments[filled++] = (struct bytes){encoded + first * NEWS_SIZE,
                                             MIN(NEWS_PER_ENTRY, count - first) * NEWS_SIZE};
    }
    return redis_eval(redis, arena, &announce_lua, BYTES_LIST(BULLETIN_KEY, PULL_AUTHORS_KEY),
                      (struct bytes_list){arguments, filled});
}

const struct error *bulletin_announce(struct redis *redis, struct arena *arena,
                                      const struct news *news, size_t count) {
    const struct error *error = nullptr;
    for (size_t first = 0; !error && first < count; first += NEWS_PER_SCRIPT) {
        error = redis_wait(
            send_news(redis, arena, news + first, MIN(NEWS_PER_SCRIPT, count - first)), nullptr);
    }
    return error;
}

/* Hearing. */

static void add_pull_author(struct bulletin *bulletin, uint64_t author) {
    G_STATIC_ASSERT(sizeof(void *) >= AUTHOR_SIZE);
    g_hash_table_add(bulletin->pull_authors, GSIZE_TO_POINTER(author));
    bulletin->low_bits_seen[author % LOW_BITS] = true;
}

static void hear(struct bulletin *bulletin, struct news news) {
    if (news.kind == NEWS_PULLED) {
        add_pull_author(bulletin, news.ref.author);
    } else if (news.kind == NEWS_ERASED) {
        g_hash_table_remove(bulletin->pull_authors, GSIZE_TO_POINTER(news.ref.author));
    }
    copies_hear(bulletin->feed->copies, news);
    watchers_hear(bulletin->feed->watchers, news);
}

static void set_last_id(struct bulletin *bulletin, const struct reply *entry) {
    const char *id = reply_at(entry, 0)->text.data;
    g_strlcpy(bulletin->last_id, id ? id : "", sizeof bulletin->last_id);
}

static const struct error *read_pull_authors(struct bulletin *bulletin, struct arena *arena) {
    g_hash_table_remove_all(bulletin->pull_authors);
    const struct error *error = nullptr;
    uint64_t cursor = 0;
    do {
        struct arena *page = arena_new();
        const struct reply *reply = nullptr;
        error = error_copy(
            arena, redis_wait(redis_read(bulletin->feed->redis, page, "SSCAN", PULL_AUTHORS_KEY,
                                         BYTES_LIST(bytes_decimal(page, cursor), BYTES("COUNT"),
                                                    bytes_decimal(page, AUTHORS_PER_READ))),
                              &reply));
        cursor = (uint64_t)reply_number(reply_at(reply, 0));
        for (size_t i = 0; i < reply_at(reply, 1)->count; i++) {
            struct bytes author = reply->items[1].items[i].text;
            add_pull_author(bulletin, bytes_get_number(author.data, author.size));
        }
        arena_free(page);
    } while (cursor != 0);
    return error;
}

static const struct error *start_afresh(struct bulletin *bulletin, struct arena *arena) {
    if (bulletin->starting) {
        return latch_wait(&bulletin->started);
    }
    bulletin->starting = true;
    const struct reply *last = nullptr;
    const struct error *error =
        redis_wait(redis_read(bulletin->feed->redis, arena, "XREVRANGE", BULLETIN_KEY,
                              BYTES_LIST(BYTES("+"), BYTES("-"), BYTES("COUNT"), BYTES("1"))),
                   &last);
    error = error ? error : read_pull_authors(bulletin, arena);
    if (!error) {
        set_last_id(bulletin, reply_at(last, 0));
        bulletin->has_place = true;
        bulletin->era = redis_era(bulletin->feed->redis);
        bulletin->epoch++;
        copies_forget_all(bulletin->feed->copies);
        watchers_wake_all(bulletin->feed->watchers);
    }
    bulletin->starting = false;
    latch_pulse(&bulletin->started);
    return error;
}

struct bulletin_question bulletin_ask(struct bulletin *bulletin, struct arena *arena) {
    struct bytes from = bytes_copy(arena, bytes_of(bulletin->last_id));
    return (struct bulletin_question){
        redis_read_shared(bulletin->feed->redis, arena, "XRANGE", BULLETIN_KEY,
                          BYTES_LIST(from.size ? from : BYTES("-"), BYTES("+"), BYTES("COUNT"),
                                     bytes_decimal(arena, ENTRIES_PER_READ))),
        bulletin->epoch, from};
}

/* Returns whether the replica now knows all that Redis did. */
static bool absorb(struct bulletin *bulletin, struct bulletin_question question,
                   const struct reply *entries) {
    if (!bulletin->has_place || question.epoch != bulletin->epoch) {
        return false;
    }
    if (bulletin->era != redis_era(bulletin->feed->redis) ||
        !bytes_equal(reply_at(reply_at(entries, 0), 0)->text, question.from)) {
        bulletin->has_place = false;
        return false;
    }
    /* Another call's answer may have taken it some of the way, or further. */
    struct bytes last_id = bytes_of(bulletin->last_id);
    size_t next = entries->count;
    while (next > 0 && !bytes_equal(reply_at(&entries->items[next - 1], 0)->text, last_id)) {
        next--;
    }
    for (; next > 0 && next < entries->count; next++) {
        struct bytes encoded = reply_at(reply_at(&entries->items[next], 1), 1)->text;
        for (struct news news; news_decode(encoded, &news);
             encoded = bytes_after(encoded, NEWS_SIZE)) {
            hear(bulletin, news);
        }
        set_last_id(bulletin, &entries->items[next]);
    }
    return entries->count < ENTRIES_PER_READ;
}

const struct error *bulletin_learn(struct bulletin *bulletin, struct arena *arena,
                                   struct bulletin_question question) {
    for (;; question = bulletin_ask(bulletin, arena)) {
        const struct reply *entries = nullptr;
        const struct error *error = redis_wait(question.command, &entries);
        if (error || absorb(bulletin, question, entries)) {
            return error;
        }
        error = bulletin->has_place ? nullptr : start_afresh(bulletin, arena);
        if (error) {
            return error;
        }
    }
}

static void keep_following(void *context) {
    struct bulletin *bulletin = context;
    while (!fiber_sleep(FOLLOW_EVERY_MS)) {
        struct arena *arena = arena_new();
        bulletin_learn(bulletin, arena, bulletin_ask(bulletin, arena));
        arena_free(arena);
    }
}

static void stop(void *context) {
    struct bulletin *bulletin = context;
    group_stop(&bulletin->follower);
    g_hash_table_unref(bulletin->pull_authors);
}

struct bulletin *bulletin_follow(struct arena *arena, struct feed *feed) {
    struct bulletin *bulletin = ARENA_NEW(arena, struct bulletin, 1);
    bulletin->feed = feed;
    bulletin->pull_authors = g_hash_table_new(nullptr, nullptr);
    group_spawn(&bulletin->follower, keep_following, bulletin);
    arena_defer(arena, stop, bulletin);
    return bulletin;
}

bool bulletin_is_pull_author(const struct bulletin *bulletin, uint64_t author) {
    return bulletin->low_bits_seen[author % LOW_BITS] &&
           g_hash_table_contains(bulletin->pull_authors, GSIZE_TO_POINTER(author));
}

struct author_set bulletin_pull_authors(const struct bulletin *bulletin, struct arena *arena,
                                        struct author_set authors) {
    struct author_set found = {arena_alloc(arena, authors.count * sizeof *authors.numbers), 0};
    for (size_t i = 0; i < authors.count; i++) {
        if (bulletin_is_pull_author(bulletin, authors.numbers[i])) {
            found.numbers[found.count++] = authors.numbers[i];
        }
    }
    return found;
}

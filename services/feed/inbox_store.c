/* A repair goes: make sure that the inbox exists, read whom the reader follows, pull the authors
 * that it does not cover, and save it if nobody else has meanwhile. A post stored before the pull
 * is pulled. One stored after it is delivered, because the inbox exists and the reader is among
 * the author's followers, and the save keeps it. A new inbox is the case of covering nobody. */
#include "feed/inbox_store.h"

#include "base/clock.h"
#include "base/random.h"
#include "feed/timelines.h"

#include "open_inbox.lua.h"
#include "save_inbox.lua.h"

enum {
    /* Arrivals make every read dearer, so a reader folds them in sooner than a writer does. */
    READER_COMPACTS_AT = 16,
    WRITER_COMPACTS_AT = 64,
    RENEWALS_PER_LIFETIME = 8,
};

static struct redis_command *ask_for(struct redis *redis, struct arena *arena, struct bytes key) {
    return redis_read(redis, arena, "LRANGE", key, BYTES_LIST(BYTES("0"), BYTES("-1")));
}

static struct bytes new_generation(struct arena *arena) {
    return bytes_of_number(arena, random_id(), sizeof(uint64_t));
}

/* A `lifetime_ms` of 0 leaves the expiry as it is. */
static struct redis_command *save(struct redis *redis, struct arena *arena, struct bytes key,
                                  const struct inbox *inbox, int64_t lifetime_ms) {
    const struct bytes arguments[] = {
        inbox->generation,
        bytes_decimal(arena, inbox->appended),
        new_generation(arena),
        inbox_encode(arena, inbox),
        bytes_decimal(arena, (uint64_t)lifetime_ms),
    };
    return redis_eval(redis, arena, &save_inbox_lua, BYTES_LIST(key),
                      (struct bytes_list){arguments, G_N_ELEMENTS(arguments) - (lifetime_ms == 0)});
}

/* Saving is only an economy, so the read goes on if it fails. */
static void save_for_reader(struct feed *feed, struct arena *arena, struct bytes key,
                            struct inbox *inbox) {
    inbox->renewed_ms = clock_wall_ms();
    redis_wait(save(feed->redis, arena, key, inbox, feed->inactive_after_ms), NULL);
}

struct following {
    struct author_set authors;
    bool mirrored; /* Each of them lists the reader as a follower, so their posts will come. */
};

static struct following parse_following(struct arena *arena, const struct reply *edges,
                                        const struct reply *own) {
    struct following following = {{ARENA_NEW(arena, uint64_t, edges->count / 2 + 1), 0}, true};
    for (size_t i = 0; i + 1 < edges->count; i += 2) {
        struct bytes author = edges->items[i].text;
        following.authors.numbers[following.authors.count++] =
            bytes_get_number(author.data, author.size);
        following.mirrored &= edges->items[i + 1].text.size == 0;
    }
    if (own->type == REPLY_STRING) {
        following.authors.numbers[following.authors.count++] =
            bytes_get_number(own->text.data, own->text.size);
    }
    author_set_sort(following.authors);
    return following;
}

static const struct error *cover(struct feed *feed, struct arena *arena, struct inbox *inbox,
                                 struct author_set authors) {
    size_t size = (size_t)feed->inbox_size;
    struct selection newest = inbox_select(arena, inbox, REF_AFTER_ALL, size + 1);
    if (inbox->floor.stamp > 0 && newest.count < size / 2) {
        /* Unfollows have emptied it, and most reads would end up below the floor. */
        inbox->floor = REF_BEFORE_ALL;
        inbox->authors.count = 0;
    }
    const struct error *error = timelines_pull(
        feed->redis, arena, author_set_without(arena, authors, inbox->authors), false, &newest);
    inbox_refill(arena, inbox, &newest, size);
    inbox->authors = authors;
    inbox->complete = true;
    return error;
}

static const struct error *repair(struct feed *feed, struct arena *arena, struct bytes user_id,
                                  bool damaged, struct inbox *inbox) {
    struct bytes key = user_key(arena, KEY_INBOX, user_id);
    *inbox = (struct inbox){0};
    const struct reply *opened = NULL;
    const struct error *error =
        redis_wait(redis_eval(feed->redis, arena, &open_inbox_lua,
                              BYTES_LIST(user_key(arena, KEY_USER, user_id),
                                         user_key(arena, KEY_FOLLOWING, user_id), key),
                              BYTES_LIST(new_generation(arena), inbox_encode(arena, inbox),
                                         bytes_decimal(arena, (uint64_t)feed->inactive_after_ms),
                                         bytes_decimal(arena, damaged))),
                   &opened);
    if (error && error->reason == REASON_OUTCOME_UNKNOWN) {
        /* Only a cache was at stake, and the caller may simply ask again. */
        return error_new(arena, REASON_STORAGE_UNAVAILABLE, "Redis stopped answering");
    }
    if (error || opened->type == REPLY_NIL) {
        return error;
    }
    if (!inbox_parse(arena, reply_at(opened, 0), inbox)) {
        return error_new(arena, REASON_DAMAGED_DATA, "the reader's inbox is damaged");
    }
    struct following following = parse_following(arena, reply_at(opened, 1), reply_at(opened, 2));
    error = cover(feed, arena, inbox, following.authors);
    if (!error && following.mirrored) {
        save_for_reader(feed, arena, key, inbox);
    }
    return error;
}

const struct error *inbox_load(struct feed *feed, struct arena *arena, struct bytes user_id,
                               struct inbox *inbox) {
    struct bytes key = user_key(arena, KEY_INBOX, user_id);
    const struct reply *list = NULL;
    const struct error *error = redis_wait(ask_for(feed->redis, arena, key), &list);
    if (error) {
        return error;
    }
    bool readable = inbox_parse(arena, list, inbox);
    if (!readable || !inbox->complete) {
        return repair(feed, arena, user_id, !readable && list->count > 0, inbox);
    }
    if (inbox->appended >= READER_COMPACTS_AT ||
        clock_wall_ms() - inbox->renewed_ms > feed->inactive_after_ms / RENEWALS_PER_LIFETIME) {
        inbox_compact(arena, inbox, (size_t)feed->inbox_size);
        save_for_reader(feed, arena, key, inbox);
    }
    return NULL;
}

static const struct error *compact_all(struct feed *feed, struct arena *arena,
                                       const struct bytes *keys, size_t count) {
    struct redis *redis = feed->background_redis;
    struct redis_command **commands = ARENA_NEW(arena, struct redis_command *, count);
    for (size_t i = 0; i < count; i++) {
        commands[i] = ask_for(redis, arena, keys[i]);
    }
    size_t saves = 0;
    const struct error *error = NULL;
    for (size_t i = 0; !error && i < count; i++) {
        const struct reply *list = NULL;
        struct inbox inbox;
        error = redis_wait(commands[i], &list);
        if (inbox_parse(arena, list, &inbox)) {
            inbox_compact(arena, &inbox, (size_t)feed->inbox_size);
            commands[saves++] = save(redis, arena, keys[i], &inbox, 0);
        }
    }
    return error ? error : redis_wait_all(commands, saves);
}

const struct error *inbox_deliver(struct feed *feed, struct arena *arena, struct ref post,
                                  struct bytes_list readers) {
    struct bytes element = ref_encode(arena, post);
    struct bytes *keys = arena_alloc(arena, readers.count * sizeof *keys);
    struct redis_command **pushes = ARENA_NEW(arena, struct redis_command *, readers.count);
    for (size_t i = 0; i < readers.count; i++) {
        keys[i] = user_key(arena, KEY_INBOX, readers.items[i]);
        pushes[i] =
            redis_write(feed->background_redis, arena, "RPUSHX", keys[i], BYTES_LIST(element));
    }
    int64_t most = MIN(feed->inbox_size, WRITER_COMPACTS_AT);
    size_t overgrown = 0;
    const struct error *error = NULL;
    for (size_t i = 0; !error && i < readers.count; i++) {
        const struct reply *length = NULL;
        error = redis_wait(pushes[i], &length);
        int64_t appended = length->integer - INBOX_FIXED_ELEMENTS;
        /* Once is enough: other deliveries in flight find the same inbox a little longer. */
        if (appended > 0 && appended % most == 0) {
            keys[overgrown++] = keys[i];
        }
    }
    return error ? error : compact_all(feed, arena, keys, overgrown);
}

/* A repair goes: make sure that the inbox exists, read whom the reader follows, pull the authors
 * that it does not cover, and save it if nobody else has meanwhile. A post stored before the pull
 * is pulled. One stored after it is delivered, because the inbox exists and the reader is among
 * the author's followers, and the save keeps it. A new inbox is the case of covering nobody. */
#include "feed/inbox/inbox_store.h"

#include "base/clock.h"
#include "base/metrics.h"
#include "base/random.h"
#include "feed/graph/edge.h"
#include "feed/posts/timelines.h"

#include "open_inbox.lua.h"
#include "save_inbox.lua.h"

enum {
    /* Arrivals make every read dearer, so a reader folds them in sooner than a writer does. */
    READER_COMPACTS_AT = 24,
    WRITER_COMPACTS_AT = 128,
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
    redis_wait(save(feed->redis, arena, key, inbox, feed->inactive_after_ms), nullptr);
}

/* With room for one more. */
static const struct error *await_targets(struct arena *arena, struct redis_command *asked,
                                         struct author_set *targets) {
    const struct reply *edges = nullptr;
    const struct error *error = redis_wait(asked, &edges);
    *targets = (struct author_set){ARENA_NEW(arena, uint64_t, edges->count + 1), 0};
    for (size_t i = 0; i < edges->count; i++) {
        struct edge edge;
        if (edge_read(&edge, edges->items[i].text)) {
            targets->numbers[targets->count++] = edge.target;
        }
    }
    return error;
}

static const struct error *find_authors(struct feed *feed, struct arena *arena,
                                        struct author *reader, struct author_set *authors) {
    struct redis_command *follows = redis_read(
        feed->redis, arena, "HVALS", edge_key(arena, RELATION_FOLLOW, reader->id), BYTES_NONE);
    struct redis_command *mutes = redis_read(
        feed->redis, arena, "HVALS", edge_key(arena, RELATION_MUTE, reader->id), BYTES_NONE);
    struct author_set muted;
    const struct error *error = authors_resolve(feed->redis, arena, reader, 1, false);
    error = error ? error : await_targets(arena, follows, authors);
    error = error ? error : await_targets(arena, mutes, &muted);
    if (!error) {
        authors->numbers[authors->count] = reader->number;
        authors->count += reader->number != NO_AUTHOR;
        author_set_sort(*authors);
        author_set_sort(muted);
        *authors = author_set_without(arena, *authors, muted);
    }
    return error;
}

static const struct error *cover(struct feed *feed, struct arena *arena, struct bytes user_id,
                                 struct inbox *inbox) {
    struct author reader = {.id = user_id};
    struct author_set authors;
    const struct error *error = find_authors(feed, arena, &reader, &authors);
    if (error) {
        return error;
    }
    /* An edge may have ended since the inbox was read. */
    inbox->authors = author_set_without(arena, inbox->authors,
                                        author_set_without(arena, inbox->authors, authors));
    size_t size = (size_t)feed->inbox_size;
    struct selection newest = inbox_select_all(arena, inbox, size);
    if (inbox->floor.stamp > 0 && newest.count < size / 2) {
        /* Unfollows have emptied it, and most reads would end up below the floor. */
        inbox->floor = REF_BEFORE_ALL;
        inbox->authors.count = 0;
    }
    error = timelines_pull(feed, arena, author_set_without(arena, authors, inbox->authors),
                           PULL_ALL_STORED, &newest);
    inbox->authors = authors;
    inbox->reader = reader.number;
    inbox->complete = true;
    inbox_refill(arena, inbox, &newest);
    return error;
}

static const struct error *repair(struct feed *feed, struct arena *arena, struct bytes user_id,
                                  bool damaged, struct inbox *inbox) {
    struct bytes key = user_key(arena, KEY_INBOX, user_id);
    *inbox = (struct inbox){};
    const struct reply *opened = nullptr;
    const struct error *error =
        redis_wait(redis_eval(feed->redis, arena, &open_inbox_lua,
                              BYTES_LIST(user_key(arena, KEY_USER, user_id),
                                         edge_key(arena, RELATION_FOLLOW, user_id), key),
                              BYTES_LIST(new_generation(arena), inbox_encode(arena, inbox),
                                         bytes_decimal(arena, (uint64_t)feed->inactive_after_ms),
                                         bytes_decimal(arena, damaged))),
                   &opened);
    if (error || opened->count == 0) {
        return error_before_writing(arena, error);
    }
    if (!inbox_parse(arena, opened, inbox)) {
        return error_new(arena, REASON_DAMAGED_DATA, "the reader's inbox is damaged");
    }
    metric_add(METRIC_INBOX_REPAIRS, 1);
    error = cover(feed, arena, user_id, inbox);
    if (!error) {
        save_for_reader(feed, arena, key, inbox);
    }
    return error;
}

const struct error *inbox_load(struct feed *feed, struct arena *arena, struct bytes user_id,
                               struct inbox *inbox) {
    struct bytes key = user_key(arena, KEY_INBOX, user_id);
    const struct reply *list = nullptr;
    const struct error *error = redis_wait(ask_for(feed->redis, arena, key), &list);
    if (error) {
        return error;
    }
    bool readable = inbox_parse(arena, list, inbox);
    if (!readable || !inbox->complete) {
        return repair(feed, arena, user_id, !readable && list->count > 0, inbox);
    }
    if (inbox->arrival_count >= READER_COMPACTS_AT ||
        clock_wall_ms() - inbox->renewed_ms > feed->inactive_after_ms / RENEWALS_PER_LIFETIME) {
        inbox_compact(arena, inbox, (size_t)feed->inbox_size);
        save_for_reader(feed, arena, key, inbox);
    }
    return nullptr;
}

static const struct error *compact_all(struct feed *feed, struct arena *arena,
                                       const struct bytes *keys, size_t count) {
    struct redis *redis = feed->background_redis;
    struct redis_command **commands = ARENA_NEW(arena, struct redis_command *, count);
    for (size_t i = 0; i < count; i++) {
        commands[i] = ask_for(redis, arena, keys[i]);
    }
    size_t saves = 0;
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < count; i++) {
        const struct reply *list = nullptr;
        struct inbox inbox;
        error = redis_wait(commands[i], &list);
        if (inbox_parse(arena, list, &inbox)) {
            inbox_compact(arena, &inbox, (size_t)feed->inbox_size);
            commands[saves++] = save(redis, arena, keys[i], &inbox, 0);
        }
    }
    return error ? error : redis_wait_all(commands, saves);
}

/* Redis counts elements, not the posts in them, so the others of a parcel each count by chance.
 * Once is enough: other deliveries in flight find the same inbox a little longer. */
static bool is_overgrown(const struct feed *feed, int64_t appended, struct parcel parcel) {
    int64_t most = MIN(feed->inbox_size, WRITER_COMPACTS_AT);
    size_t others = parcel.refs.size / REF_SIZE - 1;
    return appended > 0 && (appended % most == 0 ||
                            (others > 0 && g_random_double() * 2 * (double)most < (double)others));
}

const struct error *inbox_deliver(struct feed *feed, struct arena *arena,
                                  const struct parcel *parcels, size_t count) {
    struct bytes *keys = arena_alloc(arena, count * sizeof *keys);
    struct redis_command **pushes = arena_alloc(arena, count * sizeof(struct redis_command *));
    for (size_t i = 0; i < count; i++) {
        metric_add(METRIC_DELIVERIES, parcels[i].refs.size / REF_SIZE);
        keys[i] = user_key(arena, KEY_INBOX, parcels[i].reader);
        pushes[i] = redis_write(feed->background_redis, arena, "RPUSHX", keys[i],
                                BYTES_LIST(parcels[i].refs));
    }
    size_t overgrown = 0;
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < count; i++) {
        const struct reply *length = nullptr;
        error = redis_wait(pushes[i], &length);
        if (is_overgrown(feed, length->integer - INBOX_FIXED_ELEMENTS, parcels[i])) {
            keys[overgrown++] = keys[i];
        }
    }
    return error ? error : compact_all(feed, arena, keys, overgrown);
}

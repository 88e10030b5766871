#include "feed/publishing/delivery.h"

#include "feed/graph/seats.h"
#include "feed/inbox/inbox_store.h"
#include "feed/news/bulletin.h"

enum {
    STEPS_AT_ONCE = 2,
    FOLLOWERS_PER_STEP = 800'000,
    /* What a job weighs apart from its followers. It also bounds the jobs in a step. */
    WEIGHT_OF_A_JOB = 50,
    /* Of one job. With more, more posts share a write, and other authors wait longer. */
    PAGES_PER_STEP = 16,
    FOLLOWERS_PER_JOB = PAGES_PER_STEP * SEATS_PER_PAGE,
    PAGES_AT_ONCE = 256,
    /* These keep each command, and the queue in front of others' commands, short. */
    POSTS_PER_PARCEL = 256,
    POSTS_AT_ONCE = 4096,
    PARCELS_AT_ONCE = 512,
};

static size_t weight_of(uint64_t seats) {
    return WEIGHT_OF_A_JOB + MIN(seats, FOLLOWERS_PER_JOB);
}

struct job delivery_of_post(struct arena *arena, struct news news, uint64_t seats) {
    return (struct job){shard_of_author(news.ref.author), news_encode(arena, news),
                        seats_pages(seats), .weight = weight_of(seats)};
}

/* The posts of one step, by reader. */
struct outbox {
    struct feed *feed;
    struct arena *arena;
    GHashTable *by_reader;
    GArray *addressees;
    GArray *items;
};

/* Of the followers who get a post. */
struct page {
    const char *ref;
    uint64_t number;
};

struct addressee {
    struct bytes reader;
    uint32_t last_item; /* 1 + its index. */
};

struct item {
    const char *ref;
    uint32_t earlier_item;
};

static void add_post(struct outbox *outbox, struct bytes reader, const char *ref) {
    struct addressee *addressee = g_hash_table_lookup(outbox->by_reader, &reader);
    if (!addressee) {
        addressee = arena_alloc(outbox->arena, sizeof *addressee);
        *addressee = (struct addressee){.reader = bytes_copy(outbox->arena, reader)};
        g_hash_table_add(outbox->by_reader, addressee);
        g_array_append_val(outbox->addressees, addressee);
    }
    g_array_append_vals(outbox->items, &(struct item){ref, addressee->last_item}, 1);
    addressee->last_item = outbox->items->len;
}

/* Adds some pages of followers. */
static const struct error *address(struct outbox *outbox, struct arena *arena,
                                   const struct page *pages, size_t count) {
    struct redis_command **asked = ARENA_NEW(arena, struct redis_command *, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t author = ref_get(pages[i].ref).author;
        asked[i] = redis_read_shared(
            outbox->feed->background_redis, arena, "HKEYS",
            seats_page_key(arena, RELATION_FOLLOW, author, pages[i].number), BYTES_NONE);
    }
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < count; i++) {
        const struct reply *followers = nullptr;
        error = redis_wait(asked[i], &followers);
        for (size_t j = 0; j < followers->count; j++) {
            add_post(outbox, seats_occupant(followers->items[j].text), pages[i].ref);
        }
    }
    return error;
}

/* Moves the jobs' cursors past them. One that was taken over has yet to be weighed, so it was let
 * into this step for a single page. */
static GArray *next_pages(struct arena *arena, struct job *jobs, size_t count) {
    GArray *pages = arena_array(arena, sizeof(struct page));
    for (struct job *job = jobs; job < jobs + count; job++) {
        for (size_t left = job->weight ? PAGES_PER_STEP : 1; left > 0 && job->cursor > 0; left--) {
            g_array_append_vals(pages, &(struct page){news_ref_in(job->id), --job->cursor}, 1);
        }
        job->weight = weight_of(job->cursor * SEATS_PER_PAGE);
    }
    return pages;
}

/* Sends some of what is left, from the addressee `*next` on. */
static const struct error *send_some(struct outbox *outbox, struct arena *arena, size_t *next) {
    struct parcel *parcels = arena_alloc(arena, PARCELS_AT_ONCE * sizeof *parcels);
    char *refs = arena_alloc(arena, (size_t)(POSTS_AT_ONCE + POSTS_PER_PARCEL) * REF_SIZE);
    size_t count = 0;
    for (size_t filled = 0;
         *next < outbox->addressees->len && count < PARCELS_AT_ONCE && filled < POSTS_AT_ONCE;) {
        struct addressee *addressee = g_array_index(outbox->addressees, struct addressee *, *next);
        struct parcel parcel = {addressee->reader, {refs + filled * REF_SIZE, 0}};
        for (; addressee->last_item > 0 && parcel.refs.size / REF_SIZE < POSTS_PER_PARCEL;
             parcel.refs.size += REF_SIZE) {
            struct item item = g_array_index(outbox->items, struct item, addressee->last_item - 1);
            memcpy(refs + filled++ * REF_SIZE, item.ref, REF_SIZE);
            addressee->last_item = item.earlier_item;
        }
        parcels[count++] = parcel;
        *next += addressee->last_item == 0;
    }
    return inbox_deliver(outbox->feed, arena, parcels, count);
}

static const struct error *push(struct feed *feed, struct arena *arena, struct job *jobs,
                                size_t count) {
    g_autoptr(GHashTable) by_reader = g_hash_table_new(bytes_table_hash, bytes_table_equal);
    struct outbox outbox = {feed, arena, by_reader, arena_array(arena, sizeof(struct addressee *)),
                            arena_array(arena, sizeof(struct item))};
    const GArray *pages = next_pages(arena, jobs, count);
    const struct error *error = nullptr;
    for (size_t first = 0; !error && first < pages->len; first += PAGES_AT_ONCE) {
        struct arena *scratch = arena_new();
        error =
            error_copy(arena, address(&outbox, scratch, &g_array_index(pages, struct page, first),
                                      MIN(PAGES_AT_ONCE, pages->len - first)));
        arena_free(scratch);
    }
    for (size_t next = 0; !error && next < outbox.addressees->len;) {
        struct arena *scratch = arena_new();
        error = error_copy(arena, send_some(&outbox, scratch, &next));
        arena_free(scratch);
    }
    return error;
}

/* For jobs that were taken over before their first checkpoint. */
static const struct error *count_pages(struct feed *feed, struct arena *arena, struct job *jobs,
                                       const struct news *news, size_t count) {
    struct redis_command **asked = ARENA_NEW(arena, struct redis_command *, count);
    for (size_t i = 0; i < count; i++) {
        if (jobs[i].is_repeat && jobs[i].cursor == 0 && news[i].kind == NEWS_PUSHED) {
            asked[i] = redis_read(feed->background_redis, arena, "HGET",
                                  author_key(arena, KEY_AUTHOR, news[i].ref.author),
                                  BYTES_LIST(seats_field(arena, RELATION_FOLLOW)));
        }
    }
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < count; i++) {
        if (asked[i]) {
            const struct reply *seats = nullptr;
            error = redis_wait(asked[i], &seats);
            jobs[i].cursor = seats_pages((uint64_t)reply_number(seats));
        }
    }
    return error;
}

static const struct error *take_step(void *context, struct arena *arena, struct job *jobs,
                                     size_t count) {
    struct feed *feed = context;
    struct news *news = ARENA_NEW(arena, struct news, count);
    for (size_t i = 0; i < count; i++) {
        if (!news_decode(jobs[i].id, &news[i])) {
            return error_new(arena, REASON_DAMAGED_DATA, "a delivery job is damaged");
        }
    }
    const struct error *error = count_pages(feed, arena, jobs, news, count);
    error = error ? error : push(feed, arena, jobs, count);
    size_t finished = 0;
    for (size_t i = 0; i < count; i++) {
        news[finished] = news[i];
        finished += jobs[i].cursor == 0;
    }
    return error ? error : bulletin_announce(feed->background_redis, arena, news, finished);
}

const struct job_kind delivery_job = {
    .name = "deliveries",
    .shards = FEED_SHARDS,
    .shard_tag = shard_tag,
    .step = take_step,
    .steps_at_once = STEPS_AT_ONCE,
    .step_weight = FOLLOWERS_PER_STEP,
    .usual_weight = SEATS_PER_PAGE,
    .redone_after_failover = true,
};

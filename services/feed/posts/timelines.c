/* Most authors have little to add to a page. So each is first asked for its few newest posts,
 * which is a single short string, and only those who may have more to give are asked again. */
#include "feed/posts/timelines.h"

#include "base/metrics.h"
#include "feed/news/copies.h"

enum {
    GROWTH = 4,
    /* With more than this, a read is unlikely to be another call's too. */
    MOST_SHARED = 1000,
};

struct cursor {
    uint64_t author;
    struct ref bound; /* All the author's wanted posts up to here have been offered. */
    struct redis_command *command;
};

struct pull {
    struct feed *feed;
    struct arena *arena;
    struct selection *selection;
    GArray *found;
    GArray *unfinished; /* Cursors. */
};

static void offer_found(struct pull *pull) {
    selection_offer(pull->selection, pull->arena, (void *)pull->found->data, pull->found->len);
    g_array_set_size(pull->found, 0);
}

/* Posts come in the selection's order. Returns whether later ones could still be wanted. */
static bool take(struct pull *pull, struct cursor *cursor, const char *stamp) {
    struct ref ref = {bytes_get_number(stamp, STAMP_SIZE), cursor->author};
    if (!selection_precedes(pull->selection, cursor->bound, ref)) {
        return true;
    }
    cursor->bound = ref;
    if (!selection_wants_past(pull->selection, ref)) {
        return false;
    }
    /* Often enough to raise the bar for the next authors, seldom enough to merge cheaply. */
    if (g_array_append_val(pull->found, ref)->len >= pull->selection->room) {
        offer_found(pull);
    }
    return true;
}

static void take_newest(struct pull *pull, uint64_t author, struct bytes stamps) {
    struct cursor cursor = {author, .bound = pull->selection->bound};
    size_t count = stamps.size / STAMP_SIZE;
    bool more = count >= NEWEST_STAMPS;
    if (pull->selection->rising) {
        size_t newer = 0;
        while (
            newer < count &&
            ref_newer((struct ref){bytes_get_number(stamps.data + newer * STAMP_SIZE, STAMP_SIZE),
                                   author},
                      cursor.bound)) {
            newer++;
        }
        more = more && newer == count;
        while (!more && newer > 0 && take(pull, &cursor, stamps.data + (newer - 1) * STAMP_SIZE)) {
            newer--;
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            if (!take(pull, &cursor, stamps.data + i * STAMP_SIZE)) {
                return;
            }
        }
    }
    if (more) {
        g_array_append_val(pull->unfinished, cursor);
    }
}

static const struct error *pull_newest(struct pull *pull, struct author_set authors,
                                       enum pull_demand demand) {
    struct feed *feed = pull->feed;
    struct cursor *missing = arena_alloc(pull->arena, authors.count * sizeof *missing);
    size_t count = 0;
    for (size_t i = 0; i < authors.count; i++) {
        struct bytes stamps;
        if (demand == PULL_ALL_HEARD_OF &&
            copies_get(feed->copies, newest_of(authors.numbers[i]), &stamps)) {
            take_newest(pull, authors.numbers[i], stamps);
        } else {
            missing[count++].author = authors.numbers[i];
        }
    }
    const struct error *error = redis_await_room(feed->redis, count);
    uint64_t moment = copies_moment(feed->copies);
    bool shared = demand == PULL_ALL_HEARD_OF && count <= MOST_SHARED;
    for (size_t i = 0; !error && i < count; i++) {
        missing[i].command = (shared ? redis_read_shared : redis_read)(
            feed->redis, pull->arena, "GET", author_key(pull->arena, KEY_NEWEST, missing[i].author),
            BYTES_NONE);
    }
    for (size_t i = 0; !error && i < count; i++) {
        const struct reply *stamps = nullptr;
        error = redis_wait(missing[i].command, &stamps);
        if (!error && demand == PULL_ALL_HEARD_OF) {
            copies_put(feed->copies, newest_of(missing[i].author), stamps->text, moment);
        }
        take_newest(pull, missing[i].author, stamps->text);
    }
    return error;
}

static struct redis_command *ask_further(const struct pull *pull, const struct cursor *cursor,
                                         size_t limit) {
    struct arena *arena = pull->arena;
    bool rising = pull->selection->rising;
    bool wants_same_stamp = selection_precedes(pull->selection, cursor->bound,
                                               (struct ref){cursor->bound.stamp, cursor->author});
    struct bytes bound =
        bytes_join(arena, BYTES_LIST(wants_same_stamp ? BYTES("[") : BYTES("("),
                                     bytes_of_number(arena, cursor->bound.stamp, STAMP_SIZE)));
    return redis_read(pull->feed->redis, arena, rising ? "ZRANGEBYLEX" : "ZREVRANGEBYLEX",
                      author_key(arena, KEY_TIMELINE, cursor->author),
                      BYTES_LIST(bound, rising ? BYTES("+") : BYTES("-"), BYTES("LIMIT"),
                                 BYTES("0"), bytes_decimal(arena, limit)));
}

/* Leaves unfinished only the authors who may have still more to give. */
static const struct error *pull_further(struct pull *pull, size_t limit) {
    struct cursor *cursors = (void *)pull->unfinished->data;
    size_t count = 0;
    const struct error *error = redis_await_room(pull->feed->redis, pull->unfinished->len);
    for (size_t i = 0; !error && i < pull->unfinished->len; i++) {
        if (selection_wants_past(pull->selection, cursors[i].bound)) {
            cursors[i].command = ask_further(pull, &cursors[i], limit);
            cursors[count++] = cursors[i];
        }
    }
    guint unfinished = 0;
    for (size_t i = 0; !error && i < count; i++) {
        const struct reply *stamps = nullptr;
        error = redis_wait(cursors[i].command, &stamps);
        bool wanted = true;
        for (size_t j = 0; wanted && j < stamps->count; j++) {
            wanted = stamps->items[j].text.size == STAMP_SIZE &&
                     take(pull, &cursors[i], stamps->items[j].text.data);
        }
        cursors[unfinished] = cursors[i];
        unfinished += wanted && stamps->count == limit;
    }
    g_array_set_size(pull->unfinished, unfinished);
    return error;
}

const struct error *timelines_pull(struct feed *feed, struct arena *arena,
                                   struct author_set authors, enum pull_demand demand,
                                   struct selection *selection) {
    if (authors.count == 0) {
        return nullptr;
    }
    metric_add(METRIC_AUTHORS_PULLED, authors.count);
    struct pull pull = {feed, arena, selection, arena_array(arena, sizeof(struct ref)),
                        arena_array(arena, sizeof(struct cursor))};
    const struct error *error = pull_newest(&pull, authors, demand);
    offer_found(&pull);
    for (size_t limit = selection->room / MAX(pull.unfinished->len, 1) + 1;
         !error && pull.unfinished->len > 0;) {
        limit = MIN(limit * GROWTH, MAX(selection->room, NEWEST_STAMPS));
        error = pull_further(&pull, limit);
        offer_found(&pull);
    }
    return error;
}

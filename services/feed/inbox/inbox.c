#include "feed/inbox/inbox.h"

enum {
    RENEWED_SIZE = 6,
    INDEX_SIZE = 2,
    COMPLETE_AT = RENEWED_SIZE,
    FLOOR_AT = COMPLETE_AT + 1,
    READER_AT = FLOOR_AT + REF_SIZE,
    AUTHOR_COUNT_AT = READER_AT + AUTHOR_SIZE,
    HEADER_SIZE = AUTHOR_COUNT_AT + INDEX_SIZE,
    PACKED_SIZE = STAMP_SIZE + INDEX_SIZE,
};

static bool parse_state(struct arena *arena, struct bytes state, struct inbox *inbox) {
    if (state.size < HEADER_SIZE) {
        return false;
    }
    size_t author_count = bytes_get_number(state.data + AUTHOR_COUNT_AT, INDEX_SIZE);
    size_t posts_at = HEADER_SIZE + author_count * AUTHOR_SIZE;
    if (posts_at > state.size || (state.size - posts_at) % PACKED_SIZE != 0) {
        return false;
    }
    struct author_set authors = {arena_alloc(arena, author_count * sizeof(uint64_t)), author_count};
    for (size_t i = 0; i < author_count; i++) {
        authors.numbers[i] =
            bytes_get_number(state.data + HEADER_SIZE + i * AUTHOR_SIZE, AUTHOR_SIZE);
    }
    *inbox = (struct inbox){
        .renewed_ms = (int64_t)bytes_get_number(state.data, RENEWED_SIZE),
        .complete = state.data[COMPLETE_AT],
        .floor = ref_get(state.data + FLOOR_AT),
        .reader = bytes_get_number(state.data + READER_AT, AUTHOR_SIZE),
        .authors = authors,
        .packed = bytes_after(state, posts_at),
        .packed_authors = authors,
    };
    return true;
}

bool inbox_parse(struct arena *arena, const struct reply *list, struct inbox *inbox) {
    if (!parse_state(arena, reply_at(list, 1)->text, inbox)) {
        return false;
    }
    inbox->generation = list->items[0].text;
    inbox->appended = list->count - INBOX_FIXED_ELEMENTS;
    size_t most_arrivals = 0;
    for (size_t i = INBOX_FIXED_ELEMENTS; i < list->count; i++) {
        most_arrivals += list->items[i].text.size / REF_SIZE;
    }
    inbox->arrivals = arena_alloc(arena, most_arrivals * sizeof *inbox->arrivals);
    struct author_set changed = {arena_alloc(arena, inbox->appended * sizeof(uint64_t)), 0};
    for (size_t i = INBOX_FIXED_ELEMENTS; i < list->count; i++) {
        struct bytes element = list->items[i].text;
        if (element.size % REF_SIZE == 0) {
            for (size_t at = 0; at < element.size; at += REF_SIZE) {
                inbox->arrivals[inbox->arrival_count++] = ref_get(element.data + at);
            }
        } else if (element.size == AUTHOR_SIZE) {
            changed.numbers[changed.count++] = bytes_get_number(element.data, AUTHOR_SIZE);
        } else {
            return false;
        }
    }
    if (changed.count > 0) {
        author_set_sort(changed);
        inbox->authors = author_set_without(arena, inbox->authors, changed);
        inbox->complete = false;
    }
    return true;
}

/* In the selection's order. */
static struct ref packed_at(const struct inbox *inbox, const struct selection *selection,
                            size_t index) {
    const char *at =
        inbox->packed.data +
        (selection->rising ? inbox->packed.size - (index + 1) * PACKED_SIZE : index * PACKED_SIZE);
    size_t author = bytes_get_number(at + STAMP_SIZE, INDEX_SIZE);
    return (struct ref){bytes_get_number(at, STAMP_SIZE),
                        author < inbox->packed_authors.count ? inbox->packed_authors.numbers[author]
                                                             : NO_AUTHOR};
}

static size_t first_past_bound(const struct inbox *inbox, const struct selection *selection) {
    size_t low = 0;
    for (size_t high = inbox->packed.size / PACKED_SIZE; low < high;) {
        size_t middle = (low + high) / 2;
        if (selection_precedes(selection, selection->bound, packed_at(inbox, selection, middle))) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

void inbox_select(struct arena *arena, const struct inbox *inbox, struct selection *selection) {
    size_t packed_count = inbox->packed.size / PACKED_SIZE;
    bool covers_all = inbox->authors.count == inbox->packed_authors.count;
    selection->refs = arena_alloc(arena, MIN(selection->room, packed_count) * sizeof(struct ref));
    for (size_t i = first_past_bound(inbox, selection);
         i < packed_count && selection->count < selection->room; i++) {
        struct ref ref = packed_at(inbox, selection, i);
        if (selection_admits(selection, ref) &&
            (covers_all || author_set_has(inbox->authors, ref.author))) {
            selection->refs[selection->count++] = ref;
        }
    }

    /* Posts by muted authors arrive too, and so may one that was on its way at an unfollow. */
    struct ref *covered = arena_alloc(arena, inbox->arrival_count * sizeof *covered);
    size_t count = 0;
    for (size_t i = 0; i < inbox->arrival_count; i++) {
        if (author_set_has(inbox->authors, inbox->arrivals[i].author)) {
            covered[count++] = inbox->arrivals[i];
        }
    }
    selection_offer(selection, arena, covered, count);
}

struct selection inbox_select_all(struct arena *arena, const struct inbox *inbox, size_t size) {
    struct selection newest = {REF_AFTER_ALL, .room = size + 1};
    inbox_select(arena, inbox, &newest);
    return newest;
}

void inbox_refill(struct arena *arena, struct inbox *inbox, const struct selection *selection) {
    size_t size = selection->room - 1;
    if (selection->count > size && ref_newer(selection->refs[size], inbox->floor)) {
        inbox->floor = selection->refs[size];
    }
    char *packed = arena_alloc(arena, selection->count * PACKED_SIZE);
    size_t count = 0;
    for (; count < selection->count && ref_newer(selection->refs[count], inbox->floor); count++) {
        struct ref ref = selection->refs[count];
        char *at = packed + count * PACKED_SIZE;
        bytes_put_number(at, ref.stamp, STAMP_SIZE);
        bytes_put_number(at + STAMP_SIZE, author_set_find(inbox->authors, ref.author), INDEX_SIZE);
    }
    inbox->packed = (struct bytes){packed, count * PACKED_SIZE};
    inbox->packed_authors = inbox->authors;
    inbox->arrival_count = 0;
}

void inbox_compact(struct arena *arena, struct inbox *inbox, size_t size) {
    struct selection newest = inbox_select_all(arena, inbox, size);
    inbox_refill(arena, inbox, &newest);
}

struct bytes inbox_encode(struct arena *arena, const struct inbox *inbox) {
    size_t posts_at = HEADER_SIZE + inbox->authors.count * AUTHOR_SIZE;
    char *state = arena_alloc(arena, posts_at + inbox->packed.size);
    bytes_put_number(state, (uint64_t)inbox->renewed_ms, RENEWED_SIZE);
    state[COMPLETE_AT] = (char)inbox->complete;
    ref_put(state + FLOOR_AT, inbox->floor);
    bytes_put_number(state + READER_AT, inbox->reader, AUTHOR_SIZE);
    bytes_put_number(state + AUTHOR_COUNT_AT, inbox->authors.count, INDEX_SIZE);
    for (size_t i = 0; i < inbox->authors.count; i++) {
        bytes_put_number(state + HEADER_SIZE + i * AUTHOR_SIZE, inbox->authors.numbers[i],
                         AUTHOR_SIZE);
    }
    if (inbox->packed.size > 0) {
        memcpy(state + posts_at, inbox->packed.data, inbox->packed.size);
    }
    return (struct bytes){state, posts_at + inbox->packed.size};
}

#include "feed/inbox.h"

#include <glib.h>

enum {
    RENEWED_SIZE = 6,
    COMPLETE_AT = RENEWED_SIZE,
    FLOOR_AT = COMPLETE_AT + 1,
    AUTHOR_COUNT_AT = FLOOR_AT + REF_SIZE,
    AUTHOR_COUNT_SIZE = 2,
    HEADER_SIZE = AUTHOR_COUNT_AT + AUTHOR_COUNT_SIZE,
};

static bool parse_state(struct arena *arena, struct bytes state, struct inbox *inbox) {
    if (state.size < HEADER_SIZE) {
        return false;
    }
    size_t author_count = bytes_get_number(state.data + AUTHOR_COUNT_AT, AUTHOR_COUNT_SIZE);
    size_t refs_at = HEADER_SIZE + author_count * AUTHOR_SIZE;
    if (refs_at > state.size || (state.size - refs_at) % REF_SIZE != 0) {
        return false;
    }
    *inbox = (struct inbox){
        .renewed_ms = (int64_t)bytes_get_number(state.data, RENEWED_SIZE),
        .complete = state.data[COMPLETE_AT],
        .floor = ref_get(state.data + FLOOR_AT),
        .authors = {arena_alloc(arena, author_count * sizeof(uint64_t)), author_count},
        .packed = bytes_after(state, refs_at),
    };
    for (size_t i = 0; i < author_count; i++) {
        inbox->authors.numbers[i] =
            bytes_get_number(state.data + HEADER_SIZE + i * AUTHOR_SIZE, AUTHOR_SIZE);
    }
    return true;
}

bool inbox_parse(struct arena *arena, const struct reply *list, struct inbox *inbox) {
    if (!parse_state(arena, reply_at(list, 1)->text, inbox)) {
        return false;
    }
    inbox->generation = list->items[0].text;
    inbox->appended = list->count - INBOX_FIXED_ELEMENTS;
    inbox->arrivals = arena_alloc(arena, inbox->appended * sizeof *inbox->arrivals);
    struct author_set changed = {arena_alloc(arena, inbox->appended * sizeof(uint64_t)), 0};
    for (size_t i = INBOX_FIXED_ELEMENTS; i < list->count; i++) {
        struct bytes element = list->items[i].text;
        if (element.size == REF_SIZE) {
            inbox->arrivals[inbox->arrival_count++] = ref_get(element.data);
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
        inbox->packed_has_strays = true;
    }
    return true;
}

static struct ref packed_at(const struct inbox *inbox, size_t index) {
    return ref_get(inbox->packed.data + index * REF_SIZE);
}

static size_t first_older(const struct inbox *inbox, struct ref before) {
    size_t low = 0;
    for (size_t high = inbox->packed.size / REF_SIZE; low < high;) {
        size_t middle = (low + high) / 2;
        if (ref_newer(before, packed_at(inbox, middle))) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

struct selection inbox_select(struct arena *arena, const struct inbox *inbox, struct ref before,
                              size_t room) {
    size_t packed_count = inbox->packed.size / REF_SIZE;
    struct selection selection = {before, room, 0,
                                  arena_alloc(arena, MIN(room, packed_count) * sizeof(struct ref))};
    for (size_t i = first_older(inbox, before); i < packed_count && selection.count < room; i++) {
        struct ref ref = packed_at(inbox, i);
        if (!inbox->packed_has_strays || author_set_has(inbox->authors, ref.author)) {
            selection.refs[selection.count++] = ref;
        }
    }
    /* A delivery that was under way can land after an unfollow. */
    struct ref *covered = arena_alloc(arena, inbox->arrival_count * sizeof *covered);
    size_t count = 0;
    for (size_t i = 0; i < inbox->arrival_count; i++) {
        if (author_set_has(inbox->authors, inbox->arrivals[i].author)) {
            covered[count++] = inbox->arrivals[i];
        }
    }
    selection_offer(&selection, arena, covered, count);
    return selection;
}

void inbox_refill(struct arena *arena, struct inbox *inbox, const struct selection *selection,
                  size_t size) {
    if (selection->count > size && ref_newer(selection->refs[size], inbox->floor)) {
        inbox->floor = selection->refs[size];
    }
    char *packed = arena_alloc(arena, selection->count * REF_SIZE);
    size_t count = 0;
    for (; count < selection->count && ref_newer(selection->refs[count], inbox->floor); count++) {
        ref_put(packed + count * REF_SIZE, selection->refs[count]);
    }
    inbox->packed = (struct bytes){packed, count * REF_SIZE};
    inbox->packed_has_strays = false;
    inbox->arrival_count = 0;
}

void inbox_compact(struct arena *arena, struct inbox *inbox, size_t size) {
    struct selection newest = inbox_select(arena, inbox, REF_AFTER_ALL, size + 1);
    inbox_refill(arena, inbox, &newest, size);
}

struct bytes inbox_encode(struct arena *arena, const struct inbox *inbox) {
    size_t refs_at = HEADER_SIZE + inbox->authors.count * AUTHOR_SIZE;
    char *state = arena_alloc(arena, refs_at + inbox->packed.size);
    bytes_put_number(state, (uint64_t)inbox->renewed_ms, RENEWED_SIZE);
    state[COMPLETE_AT] = (char)inbox->complete;
    ref_put(state + FLOOR_AT, inbox->floor);
    bytes_put_number(state + AUTHOR_COUNT_AT, inbox->authors.count, AUTHOR_COUNT_SIZE);
    for (size_t i = 0; i < inbox->authors.count; i++) {
        bytes_put_number(state + HEADER_SIZE + i * AUTHOR_SIZE, inbox->authors.numbers[i],
                         AUTHOR_SIZE);
    }
    if (inbox->packed.size > 0) {
        memcpy(state + refs_at, inbox->packed.data, inbox->packed.size);
    }
    return (struct bytes){state, refs_at + inbox->packed.size};
}

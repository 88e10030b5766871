#include "feed/authors.h"

#include "base/random.h"

#include "enrol.lua.h"

#include <stdlib.h>

uint64_t author_invent(struct bytes id) {
    uint64_t within_shard = UINT64_C(1) << 8 * (AUTHOR_SIZE - 1);
    return shard_of_user(id) * within_shard + 1 + random_id() % (within_shard - 1);
}

static struct redis_command *propose(struct redis *redis, struct arena *arena, struct bytes id) {
    uint64_t number = author_invent(id);
    return redis_eval(redis, arena, &enrol_lua,
                      BYTES_LIST(user_key(arena, KEY_USER, id),
                                 author_key(arena, KEY_AUTHOR, number),
                                 user_key(arena, KEY_INBOX, id), roll_key(arena, roll_part_of(id))),
                      BYTES_LIST(bytes_of_number(arena, number, AUTHOR_SIZE), id));
}

static bool repeats_last(const struct author *authors, size_t index) {
    return index > 0 && bytes_equal(authors[index].id, authors[index - 1].id);
}

const struct error *authors_resolve(struct redis *redis, struct arena *arena,
                                    struct author *authors, size_t count, bool enrol) {
    struct redis_command **asked = ARENA_NEW(arena, struct redis_command *, count);
    for (size_t i = 0; i < count; i++) {
        struct bytes key = user_key(arena, KEY_USER, authors[i].id);
        asked[i] = repeats_last(authors, i) ? asked[i - 1]
                                            : redis_read(redis, arena, "GET", key, BYTES_NONE);
    }
    const struct error *error = nullptr;
    for (bool again = true; !error && again;) {
        for (size_t i = 0; !error && i < count; i++) {
            const struct reply *number = nullptr;
            error = redis_wait(asked[i], &number);
            authors[i].number = bytes_get_number(number->text.data, number->text.size);
        }
        again = false;
        for (size_t i = 0; !error && enrol && i < count; i++) {
            if (authors[i].number == NO_AUTHOR) {
                asked[i] =
                    repeats_last(authors, i) ? asked[i - 1] : propose(redis, arena, authors[i].id);
                again = true;
            }
        }
    }
    return error_before_writing(arena, error);
}

static int compare_authors(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

void author_set_sort(struct author_set set) {
    if (set.count > 1) {
        qsort(set.numbers, set.count, sizeof *set.numbers, compare_authors);
    }
}

size_t author_set_find(struct author_set set, uint64_t author) {
    size_t low = 0;
    for (size_t count = set.count; count > 1; count -= count / 2) {
        low += set.numbers[low + count / 2] <= author ? count / 2 : 0;
    }
    return set.count > 0 && set.numbers[low] == author ? low : set.count;
}

struct author_set author_set_without(struct arena *arena, struct author_set set,
                                     struct author_set removed) {
    struct author_set rest = {arena_alloc(arena, set.count * sizeof *set.numbers), 0};
    for (size_t i = 0; i < set.count; i++) {
        if (!author_set_has(removed, set.numbers[i])) {
            rest.numbers[rest.count++] = set.numbers[i];
        }
    }
    return rest;
}

/* A reference to a post, which is all that ordering and filtering need. */
#pragma once

#include "feed/keys.h"

enum {
    STAMP_SIZE = 7,
    REF_SIZE = STAMP_SIZE + AUTHOR_SIZE,
};

struct ref {
    uint64_t stamp; /* Microseconds since 1970, and rising for each author. */
    uint64_t author;
};

#define REF_BEFORE_ALL ((struct ref){0, 0})
#define REF_AFTER_ALL ((struct ref){UINT64_MAX, UINT64_MAX})

static inline bool ref_newer(struct ref a, struct ref b) {
    return a.stamp != b.stamp ? a.stamp > b.stamp : a.author > b.author;
}

/* The bytes compare as the references do. */
static inline void ref_put(char *out, struct ref ref) {
    bytes_put_number(out, ref.stamp, STAMP_SIZE);
    bytes_put_number(out + STAMP_SIZE, ref.author, AUTHOR_SIZE);
}

static inline struct ref ref_get(const char *in) {
    return (struct ref){bytes_get_number(in, STAMP_SIZE),
                        bytes_get_number(in + STAMP_SIZE, AUTHOR_SIZE)};
}

struct bytes ref_encode(struct arena *arena, struct ref ref);

/* The newest `room` of the references offered that are older than `before`: newest first, and
 * each once. */
struct selection {
    struct ref before;
    size_t room;
    size_t count;
    struct ref *refs;
};

/* Reorders `refs`. */
void selection_offer(struct selection *selection, struct arena *arena, struct ref *refs,
                     size_t count);

/* Whether a reference older than this one could still get in. */
static inline bool selection_wants_older(const struct selection *selection, struct ref ref) {
    return selection->count < selection->room ||
           ref_newer(ref, selection->refs[selection->count - 1]);
}

/* Author numbers in rising order. */
struct author_set {
    uint64_t *numbers;
    size_t count;
};

void author_set_sort(struct author_set set);
bool author_set_has(struct author_set set, uint64_t author);
struct author_set author_set_without(struct arena *arena, struct author_set set,
                                     struct author_set removed);

/* A reference to a post, which is all that ordering and filtering need. */
#pragma once

#include "feed/keys.h"

enum {
    STAMP_SIZE = 7,
    REF_SIZE = STAMP_SIZE + AUTHOR_SIZE,
    STAMPS_PER_US = 2,
};

struct ref {
    /* Twice the microseconds since 1970, and one more for an import. An author has each once. */
    uint64_t stamp;
    uint64_t author;
};

#define REF_BEFORE_ALL ((struct ref){0, 0})
#define REF_AFTER_ALL ((struct ref){UINT64_MAX, UINT64_MAX})

static inline bool ref_newer(struct ref a, struct ref b) {
    return a.stamp != b.stamp ? a.stamp > b.stamp : a.author > b.author;
}

static inline bool ref_is_import(struct ref ref) {
    return ref.stamp % STAMPS_PER_US == 1;
}

static inline int64_t ref_time_ms(struct ref ref) {
    return (int64_t)(ref.stamp / STAMPS_PER_US / 1000);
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

/* A post's id: in hexadecimal, so that ids sort as the posts do. */
char *ref_to_id(struct arena *arena, struct ref ref);

/* For text that is no post's id, REF_BEFORE_ALL, which leads to no post. */
struct ref ref_of_id(const char *id);

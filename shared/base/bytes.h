/* Borrowed byte strings, and numbers in and out of them. */
#pragma once

#include "base/arena.h"

#include <stdint.h>
#include <string.h>

struct bytes {
    const char *data;
    size_t size;
};

struct bytes_list {
    const struct bytes *items;
    size_t count;
};

#define BYTES(literal) ((struct bytes){"" literal, sizeof(literal) - 1})

/* A list that lives until the end of the enclosing block. Each item is evaluated once. */
#define BYTES_LIST(...)                                                                            \
    ((struct bytes_list){(const struct bytes[]){__VA_ARGS__},                                      \
                         sizeof((const struct bytes[]){__VA_ARGS__}) / sizeof(struct bytes)})
#define BYTES_NONE ((struct bytes_list){nullptr, 0})

static inline struct bytes bytes_of(const char *text) {
    return (struct bytes){text, strlen(text)};
}

static inline struct bytes bytes_after(struct bytes bytes, size_t skipped) {
    return (struct bytes){bytes.data + skipped, bytes.size - skipped};
}

static inline int bytes_compare(struct bytes a, struct bytes b) {
    size_t common = a.size < b.size ? a.size : b.size;
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool bytes_equal(struct bytes a, struct bytes b) {
    return a.size == b.size && bytes_compare(a, b) == 0;
}

/* Big-endian, so that the bytes sort as the numbers do. `width` is 1 to 8. */
static inline void bytes_put_number(char *out, uint64_t number, size_t width) {
    for (size_t i = 0; i < width; i++) {
        out[i] = (char)(number >> (8 * (width - 1 - i)));
    }
}

static inline uint64_t bytes_get_number(const char *in, size_t width) {
    uint64_t number = 0;
    for (size_t i = 0; i < width; i++) {
        number = number << 8 | (uint8_t)in[i];
    }
    return number;
}

/* Stable across releases: stored data is placed and checked by it. */
uint64_t bytes_hash(struct bytes bytes, uint64_t seed);

/* For a GHashTable whose keys are `struct bytes *`. */
unsigned bytes_table_hash(const void *key);
int bytes_table_equal(const void *a, const void *b);

/* These results are followed by a NUL, so their `data` is also a C string. */
struct bytes bytes_join(struct arena *arena, struct bytes_list parts);
struct bytes bytes_copy(struct arena *arena, struct bytes bytes);
struct bytes bytes_decimal(struct arena *arena, uint64_t number);
struct bytes bytes_signed_decimal(struct arena *arena, int64_t number);

struct bytes bytes_of_number(struct arena *arena, uint64_t number, size_t width);

enum { BYTES_DECIMAL_MAX = 20 };

/* Writes at most BYTES_DECIMAL_MAX digits and returns their end. */
char *bytes_put_decimal(char *out, uint64_t number);

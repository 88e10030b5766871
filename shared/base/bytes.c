#include "base/bytes.h"

#include <xxhash.h>

uint64_t bytes_hash(struct bytes bytes, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}

unsigned bytes_table_hash(const void *key) {
    return (unsigned)bytes_hash(*(const struct bytes *)key, 0);
}

int bytes_table_equal(const void *a, const void *b) {
    return bytes_equal(*(const struct bytes *)a, *(const struct bytes *)b);
}

struct bytes bytes_join(struct arena *arena, struct bytes_list parts) {
    size_t size = 0;
    for (size_t i = 0; i < parts.count; i++) {
        size += parts.items[i].size;
    }
    char *joined = arena_alloc(arena, size + 1);
    char *end = joined;
    for (size_t i = 0; i < parts.count; i++) {
        if (parts.items[i].size) {
            end = mempcpy(end, parts.items[i].data, parts.items[i].size);
        }
    }
    *end = '\0';
    return (struct bytes){joined, size};
}

struct bytes bytes_copy(struct arena *arena, struct bytes bytes) {
    return bytes_join(arena, BYTES_LIST(bytes));
}

/* Every Redis argument has a decimal length, and snprintf would cost more than all the rest. */
char *bytes_put_decimal(char *out, uint64_t number) {
    char *end = out + 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10) {
        end++;
    }
    for (char *digit = end; digit > out; number /= 10) {
        *--digit = (char)('0' + number % 10);
    }
    return end;
}

struct bytes bytes_decimal(struct arena *arena, uint64_t number) {
    char *text = arena_alloc(arena, BYTES_DECIMAL_MAX + 1);
    char *end = bytes_put_decimal(text, number);
    *end = '\0';
    return (struct bytes){text, (size_t)(end - text)};
}

struct bytes bytes_of_number(struct arena *arena, uint64_t number, size_t width) {
    char *data = arena_alloc(arena, width);
    bytes_put_number(data, number, width);
    return (struct bytes){data, width};
}

struct bytes bytes_signed_decimal(struct arena *arena, int64_t number) {
    return number >= 0
               ? bytes_decimal(arena, (uint64_t)number)
               : bytes_join(arena, BYTES_LIST(BYTES("-"), bytes_decimal(arena, -(uint64_t)number)));
}

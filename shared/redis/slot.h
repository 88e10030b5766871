/* Redis Cluster's rule for placing a key. */
#pragma once

#include "base/bytes.h"

enum { CLUSTER_SLOTS = 16384 };

/* The CRC-16 (XMODEM) of the key's hash tag, or of all of it if it has none. */
static inline size_t slot_of_key(struct bytes key) {
    const char *open = memchr(key.data, '{', key.size);
    const char *close = open ? memchr(open, '}', key.size - (size_t)(open - key.data)) : nullptr;
    if (close && close > open + 1) {
        key = (struct bytes){open + 1, (size_t)(close - open - 1)};
    }
    unsigned crc = 0;
    for (size_t i = 0; i < key.size; i++) {
        unsigned top = (crc >> 8 ^ (uint8_t)key.data[i]) & 0xff;
        top ^= top >> 4;
        crc = crc << 8 ^ top << 12 ^ top << 5 ^ top;
    }
    return crc % CLUSTER_SLOTS;
}

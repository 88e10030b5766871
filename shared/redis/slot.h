/* Redis Cluster's rule for placing a key. */
#pragma once

#include "base/bytes.h"

enum { CLUSTER_SLOTS = 16384 };

/* The CRC-16 (XMODEM) of the key's hash tag, which it must begin with. */
static inline size_t slot_of_key(struct bytes key) {
    unsigned crc = 0;
    for (size_t i = 1; i < key.size && key.data[i] != '}'; i++) {
        unsigned top = (crc >> 8 ^ (uint8_t)key.data[i]) & 0xff;
        top ^= top >> 4;
        crc = crc << 8 ^ top << 12 ^ top << 5 ^ top;
    }
    return crc % CLUSTER_SLOTS;
}

/* The member index, at about four bytes a member. It holds no ids: a member's hash picks a slot
 * of some eight entries, and those with the same last byte of hash are checked against the row.
 *
 *     page:  table (where each slot's entries end)  table (position << 8 | last byte of hash)
 */
#pragma once

#include "snapshot/format.h"

uint32_t index_hash(const Base *base, struct bytes member);

size_t index_page_of(const Base *base, uint32_t hash);

/* `entries` are hash << 32 | position, in order of hash. Encodes those at the front that belong
 * in `page`, and returns how many they are. */
size_t index_encode_page(GByteArray *out, const Base *base, size_t page, const uint64_t *entries,
                         size_t count);

struct index_probe {
    struct table slot_ends;
    struct table entries;
    size_t next;
    size_t end;
    uint8_t fingerprint;
};

bool index_probe_open(struct index_probe *probe, struct bytes page, const Base *base,
                      uint32_t hash);

/* The next position that may be the member's. */
bool index_probe_next(struct index_probe *probe, uint64_t *position);

/* Encodes the probe's page again, less the entry that it last gave. */
void index_encode_without(GByteArray *out, const struct index_probe *probe);

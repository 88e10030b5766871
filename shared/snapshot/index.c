#include "snapshot/index.h"

enum { PAGE_SLOTS = 128 };

uint32_t index_hash(const Base *base, struct bytes member) {
    return (uint32_t)bytes_hash(member, base->id);
}

/* Rises with the hash, so sorted hashes fill the slots in order. */
static size_t slot_of(const Base *base, uint32_t hash) {
    return (uint64_t)hash * (base_index_page_count(base) * PAGE_SLOTS) >> 32;
}

size_t index_page_of(const Base *base, uint32_t hash) {
    return slot_of(base, hash) / PAGE_SLOTS;
}

size_t index_encode_page(GByteArray *out, const Base *base, size_t page, const uint64_t *entries,
                         size_t count) {
    uint64_t slot_ends[PAGE_SLOTS];
    size_t taken = 0;
    for (size_t slot = 0; slot < PAGE_SLOTS; slot++) {
        while (taken < count &&
               slot_of(base, (uint32_t)(entries[taken] >> 32)) == page * PAGE_SLOTS + slot) {
            taken++;
        }
        slot_ends[slot] = taken;
    }
    g_autofree uint64_t *cells = g_new(uint64_t, taken);
    for (size_t i = 0; i < taken; i++) {
        cells[i] = (entries[i] & UINT32_MAX) << 8 | (uint8_t)(entries[i] >> 32);
    }
    table_encode(out, slot_ends, PAGE_SLOTS, 1);
    table_encode(out, cells, taken, 1);
    return taken;
}

bool index_probe_open(struct index_probe *probe, struct bytes page, const Base *base,
                      uint32_t hash) {
    struct table slot_ends;
    if (!table_open(&page, 1, &slot_ends) || slot_ends.count != PAGE_SLOTS ||
        !table_open(&page, 1, &probe->entries)) {
        return false;
    }
    size_t slot = slot_of(base, hash) % PAGE_SLOTS;
    probe->next = table_get_previous(&slot_ends, slot, 0);
    probe->end = table_get(&slot_ends, slot, 0);
    probe->fingerprint = (uint8_t)hash;
    return probe->end <= probe->entries.count;
}

bool index_probe_next(struct index_probe *probe, uint64_t *position) {
    while (probe->next < probe->end) {
        uint64_t entry = table_get(&probe->entries, probe->next++, 0);
        if ((uint8_t)entry == probe->fingerprint) {
            *position = entry >> 8;
            return true;
        }
    }
    return false;
}

#include "snapshot/index.h"

enum { PAGE_SLOTS = 128 };

uint32_t index_hash(const Base *base, struct bytes member) {
    return (uint32_t)bytes_hash(member, base->seed);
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
    if (!table_open(&page, 1, &probe->slot_ends) || probe->slot_ends.count != PAGE_SLOTS ||
        !table_open(&page, 1, &probe->entries)) {
        return false;
    }
    size_t slot = slot_of(base, hash) % PAGE_SLOTS;
    probe->next = table_get_previous(&probe->slot_ends, slot, 0);
    probe->end = table_get(&probe->slot_ends, slot, 0);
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

void index_encode_without(GByteArray *out, const struct index_probe *probe) {
    size_t dropped = probe->next - 1;
    uint64_t slot_ends[PAGE_SLOTS];
    for (size_t slot = 0; slot < PAGE_SLOTS; slot++) {
        uint64_t end = table_get(&probe->slot_ends, slot, 0);
        slot_ends[slot] = end - (end > dropped);
    }
    size_t count = probe->entries.count - 1;
    g_autofree uint64_t *cells = g_new(uint64_t, count);
    for (size_t i = 0; i < count; i++) {
        cells[i] = table_get(&probe->entries, i + (i >= dropped), 0);
    }
    table_encode(out, slot_ends, PAGE_SLOTS, 1);
    table_encode(out, cells, count, 1);
}

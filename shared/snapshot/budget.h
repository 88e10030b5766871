/* A limit on a replica's copies of snapshots. Residents that nobody pins are evicted oldest first,
 * unless they were used since the last look (the clock rule). */
#pragma once

#include <glib.h>

struct budget {
    size_t limit;
    size_t used; /* Owners add and subtract their sizes. */
    GQueue residents;
};

struct resident {
    GList link;
    void (*evict)(struct resident *resident); /* Must call budget_dismiss. */
    unsigned pins;
    bool used;
};

void budget_admit(struct budget *budget, struct resident *resident,
                  void (*evict)(struct resident *resident));
void budget_dismiss(struct budget *budget, struct resident *resident);

/* Adds to what is used, and evicts until that is within the limit or all the rest is pinned. */
void budget_spend(struct budget *budget, size_t size);

static inline void resident_pin(struct resident *resident) {
    resident->pins++;
    resident->used = true;
}

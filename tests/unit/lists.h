/* Bases built in memory, and the brute-force model that lists are held to. */
#pragma once

#include "rank/list.h"

#include <glib.h>

struct model {
    struct row *rows;
    size_t count;
};

void model_sort(struct model model);

/* Through the real sorter, writer and reader. */
const struct list *memory_base_build(struct model unsorted);

/* Asks the list about `samples` random members, rows and windows. The model must be sorted. */
void assert_list_matches(const struct list *list, struct model model, GRand *random, int samples);

struct row test_row(int64_t score, int64_t subscore, int64_t time_ms, const char *member);

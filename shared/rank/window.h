/* Which positions of a list a reply shows. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct window {
    int64_t first;
    size_t count;
};

/* Centred on `position`, with a spare row below, and slid to stay full at both ends. */
struct window window_around(int64_t total, int64_t position, size_t size);

/* Beginning at `position`, which may be past the end. */
struct window window_from(int64_t total, int64_t position, size_t size);

/* Ending just before `position`. */
struct window window_before(int64_t position, size_t size);

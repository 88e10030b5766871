#include "rank/window.h"

#include <glib.h>

struct window window_around(int64_t total, int64_t position, size_t size) {
    int64_t centred = position - ((int64_t)size - 1) / 2;
    int64_t last_full = total - (int64_t)size;
    int64_t first = MIN(centred, last_full);
    return window_from(total, MAX(first, 0), size);
}

struct window window_from(int64_t total, int64_t position, size_t size) {
    int64_t first = MIN(position, total);
    return (struct window){first, MIN(size, (size_t)(total - first))};
}

struct window window_before(int64_t position, size_t size) {
    size_t count = MIN(size, (size_t)position);
    return (struct window){position - (int64_t)count, count};
}

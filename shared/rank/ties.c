#include "rank/ties.h"

const struct error *list_rank(const struct list *list, struct arena *arena, enum ties ties,
                              struct placed_row *rows, size_t count) {
    if (ties == TIES_ORDINAL || count == 0) {
        return nullptr;
    }
    for (size_t i = 0; i < count; i++) {
        rows[i].row = row_class_start(&rows[i].row);
    }
    return (ties == TIES_DENSE ? list->count_classes : list->place)(list, arena, rows, count);
}

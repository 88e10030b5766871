#include "cli/files/doubt.h"

const struct error *doubt_take(struct doubt *doubt, const struct sheet *sheet,
                               const struct sheet_row *row, size_t column) {
    struct reading readings[2] = {};
    bool open = doubt->way == EITHER_WAY;
    for (int i = open ? 0 : doubt->way; i <= (open ? 1 : doubt->way); i++) {
        struct reading *reading = &readings[i];
        struct way *way = &doubt->ways[i];
        *reading = open && i == 1 && !readings[0].depends
                       ? readings[0]
                       : doubt->read(doubt->context, column, row->cells[column], i);
        const struct error **first = reading->misspelt ? &way->misspelt : &way->unfit;
        if (reading->fault && !*first) {
            *first = sheet_cell_fault(sheet, row, column, reading->fault);
        }
        way->value = reading->value;
        const int64_t said[] = {reading->value + reading->zone_ms, (int64_t)column,
                                (int64_t)sheet->rows};
        way->digest += said[0] ? bytes_hash((struct bytes){(const char *)said, sizeof said}, 0) : 0;
    }
    if (open && readings[0].misspelt != readings[1].misspelt) {
        doubt->way = readings[0].misspelt;
    } else if (open && !doubt->ambiguous &&
               (readings[0].value != readings[1].value || readings[0].fault != readings[1].fault)) {
        doubt->ambiguous = sheet_cell_fault(sheet, row, column, doubt->advice);
    }
    const struct way *way = &doubt->ways[MAX(doubt->way, 0)];
    if (doubt->way == EITHER_WAY && !way->misspelt && !doubt->ways[1].unfit) {
        return nullptr;
    }
    return way->unfit ? way->unfit : way->misspelt;
}

const struct error *doubt_settle(struct doubt *doubt, int usual) {
    if (doubt->way == EITHER_WAY && doubt->ambiguous && usual == EITHER_WAY) {
        return doubt->ambiguous;
    }
    doubt->way = doubt->way == EITHER_WAY ? MAX(usual, 0) : doubt->way;
    return doubt->ways[doubt->way].unfit;
}

/* Cells that can be read in two ways, such as 1.234 and 01/02/2026. Both are followed through the
 * whole file, since any cell may rule one out. */
#pragma once

#include "cli/files/sheet.h"
#include "cli/text/reading.h"

enum { EITHER_WAY = -1 };

typedef struct reading cell_reader(void *context, size_t column, struct bytes cell, int way);

/* Set the first four fields. */
struct doubt {
    cell_reader *read;
    void *context;
    const char *advice; /* The rest of a sentence about a cell that stays ambiguous. */
    int way;            /* 0, 1 or EITHER_WAY. */

    struct way {
        const struct error *misspelt;
        const struct error *unfit;
        uint64_t digest; /* Of all the values but zeros, and the same in any time zone. */
        int64_t value;   /* Of the last cell. */
    } ways[2];
    const struct error *ambiguous; /* The first cell on which they differ. */
};

/* Fails once neither way can work. */
const struct error *doubt_take(struct doubt *doubt, const struct sheet *sheet,
                               const struct sheet_row *row, size_t column);

/* Sets `way`. `usual` is the one to take if the file does not say, or EITHER_WAY to fail then. */
const struct error *doubt_settle(struct doubt *doubt, int usual);

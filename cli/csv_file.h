/* Two named columns of a CSV file, which may be gzipped.
 *
 * The header is the first row that has both names, in any case, and it decides between commas,
 * semicolons and tabs. A title above it, blank rows and other columns are passed over. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

enum { CSV_COLUMNS = 2 };

struct csv_row {
    size_t line;
    char delimiter;
    struct bytes cells[CSV_COLUMNS]; /* Each followed by a NUL. */
};

/* Returns NULL, or the rest of a sentence that says what is wrong with the cell in `column`. */
typedef const char *csv_row_handler(void *context, const struct csv_row *row, size_t *column);

/* A `path` of "-" is standard input. It stops at the first fault. */
const struct error *csv_file_read(struct arena *arena, const char *path,
                                  const char *const names[CSV_COLUMNS], csv_row_handler *handler,
                                  void *context);

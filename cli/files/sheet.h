/* The named columns of a file, a row at a time, whatever its format. */
#pragma once

#include "cli/files/input.h"

enum {
    SHEET_MOST_COLUMNS = 6,
    SHEET_LONGEST_ROW = 1024 * 1024,
};

struct sheet_column {
    const char *const *names; /* Any will do. Case, spaces, _ and - do not count. Then null. */
    const char *flag;         /* That gives it another name. May be null. */
    bool required;

    const char *found; /* Its name in the file, or null if it is not there. */
    size_t position;
};

struct sheet_row {
    size_t line;
    struct bytes cells[SHEET_MOST_COLUMNS]; /* UTF-8, each followed by a NUL. Empty if absent. */
};

struct sheet {
    struct arena *arena;
    const char *name;
    struct sheet_column columns[SHEET_MOST_COLUMNS];
    size_t column_count;

    const struct error *(*take)(void *context, const struct sheet_row *row);
    /* Tells a row above the header that would be lost from a title. Null: any full one would. */
    bool (*looks_like_data)(const struct sheet_row *row);
    void *context;

    char delimiter; /* 0 unless it is CSV or TSV. */
    size_t rows;
    uint64_t others_digest; /* Of the cells in the columns that are not named here. */
};

bool sheet_is_named_as_json(const char *path);

/* Stops at the first fault. */
const struct error *sheet_read(struct sheet *sheet, const char *path, const char *encoding);

/* `predicate` is the rest of a sentence about the cell: "is empty". */
const struct error *sheet_cell_fault(const struct sheet *sheet, const struct sheet_row *row,
                                     size_t column, const char *predicate);

/* For the formats. `head` is the input's first piece. */
const struct error *delimited_read(struct sheet *sheet, struct input *input, struct bytes head);
const struct error *json_lines_read(struct sheet *sheet, struct input *input, struct bytes head);

[[gnu::format(printf, 3, 4), gnu::returns_nonnull]]
const struct error *sheet_fault(const struct sheet *sheet, size_t line, const char *format, ...);
const struct error *sheet_two_names(const struct sheet *sheet, size_t line, size_t column,
                                    struct bytes second);
bool sheet_names_match(struct bytes cell, const char *name);
bool sheet_is_name_of(const struct sheet_column *column, struct bytes cell);

/* Adds a cell to `others_digest`. */
void sheet_pass_over(struct sheet *sheet, struct bytes cell);

/* Checks that the cells are text, and passes the row on. */
const struct error *sheet_take(struct sheet *sheet, const struct input *input,
                               const struct sheet_row *row);

/* JSON as aligned text for a terminal. */
#pragma once

#include "base/bytes.h"

#include <jansson.h>

enum style {
    STYLE_TEXT,
    STYLE_NUMBER,
    STYLE_TIME,
    STYLE_DURATION,
    STYLE_WORD, /* An enum's value. */
};

struct column {
    const char *heading;
    const char *path; /* In a row. See json_at. */
    enum style style;
    bool optional; /* Left out if it is empty or 0 throughout. */
};

#define COLUMNS(...) ((const struct column[]){__VA_ARGS__, {}})
#define COLUMN(title, row_path, ...) {.heading = (title), .path = (row_path), .style = __VA_ARGS__}

/* `zone` is needed for a time. */
const char *table_cell(struct arena *arena, const json_t *value, enum style style, GTimeZone *zone);

void table_append(GString *out, struct arena *arena, const struct column *columns, json_t *rows,
                  GTimeZone *zone);

/* One row, with a line for each column that it has. */
void table_append_record(GString *out, struct arena *arena, const struct column *columns,
                         json_t *row, GTimeZone *zone);

/* "MODE_LIVE" is "live". */
const char *enum_short_name(struct arena *arena, const char *name);

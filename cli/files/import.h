/* What the imports share. Each checks every row and sets it aside, and only then sends them. */
#pragma once

#include "cli/files/doubt.h"
#include "cli/files/upload.h"
#include "cli/invocation.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, nullptr})
#define COLUMN_FLAG(flag, text) FLAG(flag, nullptr, text, .placeholder = "NAME")
#define ENCODING_FLAG                                                                              \
    FLAG("encoding", nullptr, "If it is not UTF-8: CP949, UTF-16, CP1252", .placeholder = "NAME")
#define TIME_FLAGS                                                                                 \
    FLAG("date-format", nullptr, "For dates that do not explain themselves: %d/%m/%y",             \
         .placeholder = "FORMAT"),                                                                 \
        FLAG("time-zone", nullptr, "Of times that have no offset", .placeholder = "ZONE")

struct import {
    struct invocation *invocation;
    struct sheet sheet;
    struct upload *upload;

    struct doubt times;
    GTimeZone *zone;
    const char *date_format;
    /* Null, or says what is wrong with a time, as the rest of a sentence. */
    const char *(*check_time)(struct import *import, int64_t ms);
};

/* The sheet needs only its columns and its handlers, which get `import`. */
const struct error *import_begin(struct import *import, struct invocation *invocation,
                                 struct sheet sheet);

/* Reads the operand FILE. */
const struct error *import_read(struct import *import);

/* Sends the rows, unless there is an error from checking them. */
const struct error *import_finish(struct import *import, const struct error *error,
                                  batch_sender *send, json_t **reply);

const struct error *import_check_id(struct import *import, const struct sheet_row *row,
                                    size_t column);

/* These take bytes from a column of text, or from the next, which has them in base64. */
const struct error *import_check_bytes(struct import *import, const struct sheet_row *row,
                                       size_t column, size_t limit);
struct bytes import_bytes(struct arena *arena, const struct sheet_row *row, size_t column);

/* Of a cell that has been checked. */
int64_t import_time(const struct import *import, struct bytes cell);

/* `noun` is what a row is. */
void import_show(struct invocation *invocation, json_t *reply, const char *noun, GString *out);

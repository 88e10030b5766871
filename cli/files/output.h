/* Rows into CSV, TSV or JSON Lines, which an import reads back unchanged. */
#pragma once

#include "cli/invocation.h"

#define OUTPUT_PARAMETERS                                                                          \
    OPERAND("[FILE]", nullptr),                                                                    \
        FLAG("format", nullptr, "csv, tsv or jsonl (default: by the file's name, or csv)",         \
             .placeholder = "WORD"),                                                               \
        FLAG("bom", nullptr, "Begin with the mark by which Excel knows UTF-8")

enum cell_kind {
    CELL_TEXT,   /* A user's. */
    CELL_PLAIN,  /* Ours, which needs no escaping: a score or a time. */
    CELL_NUMBER, /* The same, and a number in JSON. */
    CELL_BYTES,  /* Two columns: NAME if they are text, and otherwise NAME_base64. */
};

struct output_column {
    const char *name; /* Null ends a list. */
    enum cell_kind kind;
};

struct output;

/* To the operand FILE, gzipped if it ends in .gz, or else to standard output. */
const struct error *output_open(struct invocation *invocation, const struct output_column *columns,
                                struct output **output);

/* Takes a cell for each column. Returns false once writing has failed. */
bool output_row(struct output *output, const struct bytes *cells);

size_t output_rows(const struct output *output);

/* A file is put in its place only if `error` is null and all was written. */
const struct error *output_close(struct output *output, const struct error *error);

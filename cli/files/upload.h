/* Many rows, sent in batches. They are first set aside in temporary files, so that a whole input
 * can be checked before anything is written, in constant memory. */
#pragma once

#include "cli/files/sheet.h"

struct upload;

struct upload_counts {
    size_t rows;
    size_t stored;
    size_t repeated; /* They were there already. */
    size_t refused;
};

/* Rows with the same first cell are in one lane, in order. A lane has one batch in flight. The same
 * rows always fall into the same lanes. */
struct batch {
    struct arena *arena;
    struct sheet_row *rows;
    size_t count;
    size_t lane;
    size_t offset; /* How many rows of the lane came before. */
};

/* Calls upload_note for each row. */
typedef const struct error *batch_sender(void *context, struct batch batch);

const struct error *upload_new(struct arena *arena, size_t columns, struct upload **upload);

/* No cell may be over 64 KiB. */
void upload_add(struct upload *upload, const struct sheet_row *row);

/* A row that is refused is reported, and the rest go on. Any other failure stops it. */
const struct error *upload_send(struct upload *upload, batch_sender *send, void *context);

void upload_note(struct upload *upload, const struct sheet_row *row, enum code code,
                 const char *message, bool repeated);

struct upload_counts upload_counts(const struct upload *upload);

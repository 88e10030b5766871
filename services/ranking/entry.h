/* Rows as the entries of a reply. */
#pragma once

#include "ranking/screen.h"

/* The row's id must be followed by a NUL. An UNRANKED position gives rank 0. */
Rankfeed__V1__Entry *entry_new(const struct screen *screen, const struct row *row,
                               int64_t position);

/* Sets the `entries` field of a response to adjacent rows. They are encoded on the spot, because
 * protobuf-c would take longer over a page than all the rest of the call. */
void entries_set(const struct screen *screen, ProtobufCMessage *response, const struct row *rows,
                 struct window window);

/* An edition's rows as they are now, whether stored or rolled up. */
#pragma once

#include "ranking/boards/edition.h"

const struct error *edition_get(const struct edition *edition, struct arena *arena,
                                struct live_row *rows, size_t count);

/* Of the rows' members. It overwrites the rest of each row. */
const struct error *edition_metadata(const struct edition *edition, struct arena *arena,
                                     struct live_row *rows, struct bytes *metadata, size_t count);

const struct error *edition_scan(const struct edition *edition, struct arena *arena,
                                 struct slice slice, struct row **rows, size_t *count);

const struct error *edition_changes(const struct edition *edition, struct arena *arena,
                                    struct bytes cursor, bool trim, struct score_changes *changes);

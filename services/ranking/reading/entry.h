/* Rows as the entries of a reply. */
#pragma once

#include "ranking/reading/screen.h"

struct entry {
    const struct row *row; /* Its id must be followed by a NUL. */
    int64_t rank;
    int64_t group_rank;
    bool hidden;
    struct bytes metadata;
};

struct entries {
    struct entry *at;
    size_t count;
};

static inline struct entry entry_of(const struct live_row *live) {
    return (struct entry){&live->row, live->rank, .hidden = live->hidden};
}

/* The rows of the screen's window. */
struct entries entries_in_window(const struct screen *screen);

/* Those of the members that are ranked, in order, with their ranks among themselves. There is room
 * after them for the rest. */
struct entries entries_of_group(const struct screen *screen, struct live_row *const *members,
                                size_t count);

const struct error *entries_add_metadata(const struct screen *screen, struct entries entries);

Rankfeed__V1__Entry *entry_message(const struct screen *screen, struct entry entry);

/* Sets the `entries` field of a response. They are encoded on the spot, because protobuf-c would
 * take longer over a page than all the rest of the call. */
void entries_set(const struct screen *screen, ProtobufCMessage *response, struct entries entries);

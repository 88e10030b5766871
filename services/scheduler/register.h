/* The list of finals and amendments, in the order that they were made.
 *
 *     {boards}finals    stream of rankfeed.v1.Final
 *
 * Each period's latest seal is in snapshot/agenda.h's hash, so that none is listed twice. */
#pragma once

#include "scheduler/source.h"
#include "snapshot/manifest.h"

#include "rankfeed/v1/snapshot.pb-c.h"

/* Does nothing if this version is there. */
const struct error *register_add(struct redis *redis, struct arena *arena,
                                 const struct source *source, const Manifest *manifest);

/* Its version is 0 if there is none. */
const struct error *register_last_seal(struct redis *redis, struct arena *arena,
                                       struct subject subject, Seal *seal);

struct register_page {
    struct bytes after; /* Empty: from the first. It is moved past those that were looked at. */
    Rankfeed__V1__Final **finals;
    size_t count;
    bool more;
};

/* An empty `board_id` is all boards. With one, a page may be short though there are more. */
const struct error *register_read(struct redis *redis, struct arena *arena, const char *board_id,
                                  size_t size, struct register_page *page);

/* As replies show it. */
char *register_checksum(struct arena *arena, const Seal *seal);

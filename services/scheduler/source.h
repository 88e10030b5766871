/* A board's rows, which the scheduler gets only by asking the ranking service. */
#pragma once

#include "rpc/client.h"
#include "snapshot/sorter.h"

#include "rankfeed/store/v1/records.pb.h"

struct source {
    struct rpc_client *ranking;
    const char *board_id;

    /* Set by source_describe. */
    uint64_t incarnation;
    Cadence cadence;
    size_t partitions;
};

struct rpc_client *source_connect(struct arena *arena, const char *ranking_address);

const struct error *source_describe(struct source *source, struct arena *arena);

/* Up to `*count` sources, in order of board id. They are described. */
const struct error *source_list(struct rpc_client *ranking, struct arena *arena, const char *after,
                                struct source **sources, size_t *count);

/* Adds every row to the sorter. */
const struct error *source_scan(const struct source *source, struct arena *arena,
                                struct sorter *sorter);

/* As a ReadChangesResponse. */
struct change_page {
    struct row *rows;
    size_t count;
    struct bytes cursor;
    bool more;
    bool lost;
    size_t members;
};

const struct error *source_read_changes(const struct source *source, struct arena *arena,
                                        struct bytes cursor, bool trim, struct change_page *page);

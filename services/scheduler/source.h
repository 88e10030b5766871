/* A board's rows, which the scheduler gets only by asking the ranking service. */
#pragma once

#include "rpc/client.h"
#include "snapshot/manifest.h"
#include "snapshot/sorter.h"

struct source {
    struct rpc_client *ranking;
    const char *board_id;

    /* Set by source_describe. */
    uint64_t incarnation;
    struct cadence cadence;
    size_t partitions;
    size_t members;
    uint64_t digest;
    int64_t as_of_ms; /* Writes acknowledged before this are in the digest, and in a later scan. */
};

struct rpc_client *source_connect(struct arena *arena, const char *ranking_address);

const struct error *source_describe(struct source *source, struct arena *arena);

/* Adds every row to the sorter. */
const struct error *source_scan(const struct source *source, struct arena *arena,
                                struct sorter *sorter);

/* Calls `visit` with the id of every board. */
const struct error *source_list_boards(struct rpc_client *ranking, struct arena *arena,
                                       void (*visit)(void *context, const char *board_id),
                                       void *context);

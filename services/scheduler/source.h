/* One period of a board, which the scheduler knows only by asking the ranking service. The fields
 * and calls are those of proto/rankfeed/internal/v1/source.proto. */
#pragma once

#include "rank/ties.h"
#include "rpc/client.h"
#include "snapshot/sorter.h"
#include "snapshot/subject.h"

#include "rankfeed/store/v1/records.pb.h"
#include "rankfeed/v1/board.pb-c.h"

enum fate {
    FATE_ALIVE,
    FATE_DELETED,
    FATE_UNKNOWN,
};

struct source {
    struct rpc_client *ranking;
    struct subject subject;

    enum fate fate;
    Cadence cadence;
    bool live;
    bool periodic;
    struct directions directions;
    enum ties ties;
    uint64_t recipe;
    int64_t finalize_ms;
    int64_t expire_ms;
    int64_t sources_end_ms;
};

struct rpc_client *source_connect(struct arena *arena, struct rpc_peer ranking);

/* For a request's `board_id` and `at`. */
const struct error *source_find(struct rpc_client *ranking, struct arena *arena,
                                const char *board_id, Google__Protobuf__Timestamp *at, bool enroll,
                                struct source *source);

const struct error *source_live_view(const struct source *source, struct arena *arena,
                                     Google__Protobuf__Timestamp *at, Rankfeed__V1__View **view);

/* Given the subject, fills in the rest. */
const struct error *source_describe(struct source *source, struct arena *arena);

/* Up to `*count` of them, after an encoded subject. */
const struct error *source_list(struct rpc_client *ranking, struct arena *arena, struct bytes after,
                                struct source **sources, size_t *count);

/* Adds every row to the sorter. */
const struct error *source_scan(const struct source *source, struct arena *arena, size_t members,
                                struct sorter *sorter);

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

struct log_end {
    struct bytes cursor;
    struct subject *rollups; /* Those that read the log. */
    size_t rollup_count;
};

const struct error *source_find_log_end(const struct source *source, struct arena *arena,
                                        struct log_end *end);
const struct error *source_clear_log(const struct source *source, struct arena *arena,
                                     struct bytes cursor);

/* Gives the subjects that must be final first. */
const struct error *source_close(const struct source *source, struct arena *arena,
                                 struct subject **subjects, size_t *count);

const struct error *source_reopen(const struct source *source, struct arena *arena);

/* Deletes all its scores, unless they are `held`. */
const struct error *source_purge(const struct source *source, struct arena *arena, bool *held);

const struct error *source_forget(const struct source *source, struct arena *arena);

/* Of a whole board. */
const struct error *source_tend(const struct source *source, struct arena *arena, int64_t *next_ms);

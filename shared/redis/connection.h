/* One node, and the commands that wait on it. Private to this directory. */
#pragma once

#include "redis/router.h"

/* Of all the connections together. */
enum { ROOMY_BACKLOG = 16 * 1024 };

struct connection {
    struct redis *redis;
    char *address;
    size_t slots; /* With none, it closes itself once it has nothing to wait for. */
    bool tried;
    struct latch dropped;

    struct link *link; /* Null while it is not connected. */
    struct event *readable;
    struct event *writable;
    struct event *watchdog;
    struct parser *parser;

    GString *output;
    size_t output_written;    /* Of `output`. */
    uint64_t output_position; /* Of its first byte, among all that was ever queued. */
    struct loop_task flush;
    bool flush_due;

    struct pending *oldest;
    struct pending *newest;
    int64_t silent_ms; /* How long commands have waited with nothing coming from Redis. */
    int64_t waiting_since_us;
};

/* It joins the router's connections, and connects in the background. */
struct connection *connection_new(struct redis *redis, const char *address);

/* With `asking`, the node is told that it has been redirected there. */
void connection_send(struct connection *connection, struct redis_command *command,
                     struct bytes wire_form, bool asking);

/* Lets go of an unanswered command, whose reply will be skipped. */
void connection_abandon(struct redis_command *command);

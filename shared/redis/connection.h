/* One connection, and the commands that wait on it. Private to this directory. */
#pragma once

#include "loop/group.h"
#include "loop/loop.h"
#include "redis/dial.h"
#include "redis/parser.h"
#include "redis/redis.h"

struct redis_command {
    struct arena *arena;
    struct latch done;
    const struct error *error;
    struct reply reply;
    bool writes;

    /* Its place in the queue, until it is answered. */
    struct pending *pending;

    /* For sending a script again: the wire form of all that follows its name. */
    const struct redis_script *script;
    struct bytes script_tail;
    size_t script_tail_count;
};

struct redis {
    struct target target;
    struct group dialer;
    struct latch dropped;
    uint64_t era;

    int socket; /* -1 while there is no connection. */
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
    size_t backlog;
    struct latch has_room;
    int64_t silent_ms; /* How long commands have waited with nothing coming from Redis. */

    GHashTable *shared_reads; /* Those not yet flushed, by their wire form. */
};

/* Queues the command whose wire form ends the output. */
void connection_enqueue(struct redis *redis, struct redis_command *command);

/* Lets go of an unanswered command, whose reply will be skipped. */
void connection_abandon(void *command);

/* Settles a command with the reply that it holds. */
void command_answer(struct redis *redis, struct redis_command *command);

void shared_read_release(void *shared_read);

/* Pipelined Redis for fibers. This directory is the only one that includes hiredis.
 *
 * Sending never waits: all commands of one loop turn leave in one write. A command and its reply
 * live in the arena that it was sent with, and freeing that arena abandons an unanswered one.
 *
 * Keys begin with a {hash tag}, and get --key-prefix in front. A plain command has one key, and
 * a script's keys share a tag, so every command stays in one Cluster slot. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

struct redis;
struct redis_command;

struct redis_options {
    const char *url;
    const char *key_prefix;
    int64_t timeout_ms; /* For connecting, and for the oldest unanswered command. */
};

/* Made from a .lua file by the build. */
struct redis_script {
    const char *source;
    const char *sha1;
    bool writes;
};

enum reply_type {
    REPLY_NIL,
    REPLY_INTEGER,
    REPLY_STRING,
    REPLY_ARRAY,
    REPLY_ERROR,
};

/* The fields that its type does not use are zero. */
struct reply {
    enum reply_type type;
    uint32_t count;
    struct bytes text; /* Followed by a NUL. */
    union {
        int64_t integer;
        struct reply *items;
    };
};

/* Makes a first attempt to connect, and fails only if trying again cannot help: a bad URL or
 * password, an eviction policy that loses data, or data in another format. Otherwise it keeps
 * reconnecting until `arena` is freed. */
const struct error *redis_open(struct arena *arena, const struct redis_options *options,
                               struct redis **redis);

bool redis_connected(const struct redis *redis);

/* Rises whenever the connection is lost. The next one may find Redis as it was some time ago. */
uint64_t redis_era(const struct redis *redis);

/* Call it before sending many commands at once. It makes large calls take turns, which bounds
 * their memory, and the queue in front of small ones. */
const struct error *redis_await_room(struct redis *redis, size_t commands);

struct redis_command *redis_read(struct redis *redis, struct arena *arena, const char *name,
                                 struct bytes key, struct bytes_list arguments);

/* Callers that ask the same in one turn share one command. It is still sent after each asked. */
struct redis_command *redis_read_shared(struct redis *redis, struct arena *arena, const char *name,
                                        struct bytes key, struct bytes_list arguments);

struct redis_command *redis_write(struct redis *redis, struct arena *arena, const char *name,
                                  struct bytes key, struct bytes_list arguments);

/* A script that Redis has forgotten is sent again, so it may run after later commands. */
struct redis_command *redis_eval(struct redis *redis, struct arena *arena,
                                 const struct redis_script *script, struct bytes_list keys,
                                 struct bytes_list arguments);

/* STORAGE_UNAVAILABLE means that the command changed nothing, and OUTCOME_UNKNOWN that it may
 * have. After an error the reply reads as nil. `reply` may be NULL. */
const struct error *redis_wait(struct redis_command *command, const struct reply **reply);

/* The first error, if any of them fails. */
const struct error *redis_wait_all(struct redis_command *const *commands, size_t count);

/* Nil past the end, and for anything but an array. */
const struct reply *reply_at(const struct reply *reply, size_t index);

/* A reply that is a number in decimal. Nil is 0. */
int64_t reply_number(const struct reply *reply);

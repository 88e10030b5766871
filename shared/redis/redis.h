/* Pipelined Redis for fibers. This directory is the only one that includes hiredis.
 *
 * Sending never waits: all commands of one loop turn leave in one write to each node. A command and
 * its reply live in the arena that it was sent with, and freeing that arena abandons an unanswered
 * one.
 *
 * Keys begin with a {hash tag}, and get --key-prefix in front. A plain command has one key, and
 * a script's keys share a tag, so every command stays in one Cluster slot. A command that is sent
 * again, to follow its slot or with its script's source, may run after later ones: where the order
 * matters, wait in between. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

struct redis;
struct redis_command;

/* In one command, with its name. Managed services allow no more. */
enum { REDIS_MOST_ARGUMENTS = 3999 };

/* As the flags of the same names. Those after the first three may be unset. */
struct redis_options {
    const char *url;
    const char *key_prefix;
    int64_t timeout_ms; /* For connecting, and for the oldest unanswered command. */
    int64_t failover_window_ms;
    const char *sentinel_user;
    const char *sentinel_password;
    const char *tls_ca;
    const char *tls_cert;
    const char *tls_key;
    const char *tls_name;
    bool foreign; /* It holds others' data, to be read: no setting or format is asked of it. */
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

/* To any primary, and to all of them. */
bool redis_connected(const struct redis *redis);
bool redis_wholly_connected(const struct redis *redis);

bool redis_is_cluster(const struct redis *redis);

/* Rises whenever a connection is lost or a primary replaced. Redis, or a part of it, may then be as
 * it was some time ago. */
uint64_t redis_era(const struct redis *redis);

/* Rises when a primary is replaced. */
uint64_t redis_failovers(const struct redis *redis);

/* How long after a write one slot may yet lose it while the others keep theirs. 0 unless it is a
 * Cluster. */
int64_t redis_failover_window_ms(const struct redis *redis);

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

struct redis_command *redis_eval(struct redis *redis, struct arena *arena,
                                 const struct redis_script *script, struct bytes_list keys,
                                 struct bytes_list arguments);

struct redis_run {
    struct bytes_list keys;
    struct bytes_list arguments;
};

/* Runs a script that only reads several times in one slot, with nothing in between. The reply is
 * the array of theirs. */
struct redis_command *redis_eval_together(struct redis *redis, struct arena *arena,
                                          const struct redis_script *script,
                                          const struct redis_run *runs, size_t count);

/* STORAGE_UNAVAILABLE means that the command changed nothing, and OUTCOME_UNKNOWN that it may
 * have. After an error the reply reads as nil. `reply` may be null. */
const struct error *redis_wait(struct redis_command *command, const struct reply **reply);

/* The first error, if any of them fails. */
const struct error *redis_wait_all(struct redis_command *const *commands, size_t count);

/* Nil past the end, and for anything but an array. */
const struct reply *reply_at(const struct reply *reply, size_t index);

/* A reply that is a number in decimal. Nil is 0. */
int64_t reply_number(const struct reply *reply);

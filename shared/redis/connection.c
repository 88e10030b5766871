/* A connection is an output buffer and a queue of commands in the same order; replies come in
 * that order too. When it breaks, every command in the queue fails, and its position tells
 * whether Redis can have seen it. Commands sent while there is no connection wait for the next
 * attempt to make one. */
#include "redis/connection.h"

#include "base/log.h"

#include <errno.h>
#include <event2/event.h>
#include <unistd.h>

enum {
    RECONNECT_PAUSE_MS = 100,
    WATCHDOG_MS = 100,
    ROOMY_BACKLOG = 16 * 1024,
    FEW_COMMANDS = 128,
    READ_SIZE = 64 * 1024,
    KEPT_OUTPUT_SIZE = 1024 * 1024,
};

struct pending {
    struct pending *next;
    struct redis_command *command; /* NULL once abandoned. */
    uint64_t end_position;
};

static struct redis_command *take_oldest(struct redis *redis) {
    g_autofree struct pending *pending = redis->oldest;
    redis->oldest = pending->next;
    if (--redis->backlog == ROOMY_BACKLOG) {
        latch_pulse(&redis->has_room);
    }
    if (pending->command) {
        pending->command->pending = NULL;
    }
    return pending->command;
}

static void forget_output(struct redis *redis) {
    redis->output_position += redis->output->len;
    redis->output_written = 0;
    if (redis->output->allocated_len > KEPT_OUTPUT_SIZE) {
        g_string_free(redis->output, TRUE);
        redis->output = g_string_new(NULL);
    }
    g_string_truncate(redis->output, 0);
}

static void fail_commands(struct redis *redis, const char *cause) {
    while (redis->oldest) {
        bool sent = redis->oldest->end_position <= redis->output_position + redis->output_written;
        struct redis_command *command = take_oldest(redis);
        if (!command) {
            continue;
        }
        command->error = sent && command->writes
                             ? error_new(command->arena, REASON_OUTCOME_UNKNOWN,
                                         "Redis may or may not have applied the write: %s", cause)
                             : error_new(command->arena, REASON_STORAGE_UNAVAILABLE,
                                         "Redis is unavailable: %s", cause);
        latch_open(&command->done);
    }
    forget_output(redis);
    g_hash_table_remove_all(redis->shared_reads);
}

static void disconnect(struct redis *redis) {
    if (redis->socket >= 0) {
        event_free(redis->readable);
        event_free(redis->writable);
        parser_free(redis->parser);
        close(redis->socket);
        redis->socket = -1;
    }
}

static void drop(struct redis *redis, const char *cause) {
    LOG(LOG_WARNING, "lost Redis", "redis", redis->target.name, "cause", cause);
    fail_commands(redis, cause);
    disconnect(redis);
    redis->era++;
    latch_pulse(&redis->dropped);
}

static void write_output(struct redis *redis) {
    size_t unwritten = redis->output->len - redis->output_written;
    if (redis->socket < 0 || unwritten == 0) {
        return;
    }
    g_hash_table_remove_all(redis->shared_reads);
    ssize_t written = write(redis->socket, redis->output->str + redis->output_written, unwritten);
    if (written < 0 && errno != EAGAIN && errno != EINTR) {
        drop(redis, g_strerror(errno));
        return;
    }
    redis->output_written += (size_t)MAX(written, 0);
    if (redis->output_written == redis->output->len) {
        forget_output(redis);
        return;
    }
    if (redis->output_written > redis->output->len / 2) {
        g_string_erase(redis->output, 0, (gssize)redis->output_written);
        redis->output_position += redis->output_written;
        redis->output_written = 0;
    }
    event_add(redis->writable, NULL);
}

static void on_turn_end(void *context) {
    struct redis *redis = context;
    redis->flush_due = false;
    write_output(redis);
    loop_expect_event();
}

static void on_writable(evutil_socket_t socket G_GNUC_UNUSED, short what G_GNUC_UNUSED,
                        void *redis) {
    write_output(redis);
}

static void take_replies(struct redis *redis) {
    while (redis->oldest) {
        struct redis_command *command = redis->oldest->command;
        enum parse_result result = command
                                       ? parser_next(redis->parser, command->arena, &command->reply)
                                       : parser_next(redis->parser, NULL, NULL);
        if (result == PARSE_BROKEN) {
            drop(redis, "its reply cannot be parsed");
        }
        if (result != PARSE_DONE) {
            return;
        }
        take_oldest(redis);
        if (command) {
            command_answer(redis, command);
        }
    }
}

static void on_readable(evutil_socket_t socket, short what G_GNUC_UNUSED, void *context) {
    struct redis *redis = context;
    char input[READ_SIZE];
    ssize_t size = read(socket, input, sizeof input);
    if (size > 0 && redis->oldest) {
        redis->silent_ms = 0;
        parser_feed(redis->parser, (struct bytes){input, (size_t)size});
        take_replies(redis);
    } else if (size >= 0) {
        drop(redis, "it closed the connection");
    } else if (errno != EAGAIN && errno != EINTR) {
        drop(redis, g_strerror(errno));
    }
}

static void on_watchdog(evutil_socket_t unused G_GNUC_UNUSED, short what G_GNUC_UNUSED,
                        void *context) {
    struct redis *redis = context;
    /* By ticks rather than the clock, so that a long turn of our own loop is not held against
     * Redis. */
    redis->silent_ms += WATCHDOG_MS;
    if (redis->oldest && redis->socket >= 0 && redis->silent_ms > redis->target.timeout_ms) {
        drop(redis, "it did not answer in time");
    }
    if (!redis->oldest) {
        event_del(redis->watchdog);
    }
}

void connection_enqueue(struct redis *redis, struct redis_command *command) {
    struct pending *pending = g_new(struct pending, 1);
    *pending = (struct pending){.command = command,
                                .end_position = redis->output_position + redis->output->len};
    command->pending = pending;
    if (redis->oldest) {
        redis->newest->next = pending;
    } else {
        redis->oldest = pending;
        redis->silent_ms = 0;
        if (!evtimer_pending(redis->watchdog, NULL)) {
            evtimer_add(redis->watchdog, &(struct timeval){.tv_usec = WATCHDOG_MS * 1000});
        }
    }
    redis->newest = pending;
    redis->backlog++;
    if (!redis->flush_due) {
        redis->flush_due = true;
        loop_defer(&redis->flush);
    }
}

void connection_abandon(void *context) {
    struct redis_command *command = context;
    if (command->pending) {
        command->pending->command = NULL;
    }
}

static const struct error *connect_once(struct redis *redis, struct arena *arena) {
    const struct error *error = dial(arena, &redis->target, &redis->socket);
    if (error) {
        fail_commands(redis, error->message);
        return error;
    }
    redis->parser = parser_new();
    redis->readable =
        event_new(loop_events(), redis->socket, EV_READ | EV_PERSIST, on_readable, redis);
    redis->writable = event_new(loop_events(), redis->socket, EV_WRITE, on_writable, redis);
    event_add(redis->readable, NULL);
    redis->silent_ms = 0;
    write_output(redis);
    return NULL;
}

static void stay_connected(void *context) {
    struct redis *redis = context;
    g_autofree char *last_cause = NULL;
    while (
        !(redis_connected(redis) ? latch_wait(&redis->dropped) : fiber_sleep(RECONNECT_PAUSE_MS))) {
        struct arena *arena = arena_new();
        const struct error *error = connect_once(redis, arena);
        if (!error) {
            LOG(LOG_INFO, "connected to Redis", "redis", redis->target.name);
        } else if (g_strcmp0(last_cause, error->message) != 0) {
            LOG(LOG_WARNING, "cannot use Redis", "redis", redis->target.name, "cause",
                error->message);
        }
        g_free(last_cause);
        last_cause = error ? g_strdup(error->message) : NULL;
        arena_free(arena);
    }
}

static void destroy(void *context) {
    struct redis *redis = context;
    group_stop(&redis->dialer);
    loop_finish_turn();
    fail_commands(redis, "the server is shutting down");
    disconnect(redis);
    event_free(redis->watchdog);
    g_string_free(redis->output, TRUE);
    g_hash_table_unref(redis->shared_reads);
}

const struct error *redis_open(struct arena *arena, const struct redis_options *options,
                               struct redis **opened) {
    struct redis *redis = ARENA_NEW(arena, struct redis, 1);
    const struct error *error = target_parse(arena, options, &redis->target);
    if (error) {
        return error;
    }
    redis->socket = -1;
    redis->output = g_string_new(NULL);
    redis->flush = (struct loop_task){.run = on_turn_end, .context = redis};
    redis->watchdog = event_new(loop_events(), -1, EV_PERSIST, on_watchdog, redis);
    redis->shared_reads =
        g_hash_table_new_full(bytes_table_hash, bytes_table_equal, NULL, shared_read_release);
    arena_defer(arena, destroy, redis);

    error = connect_once(redis, arena);
    if (error && error->reason == REASON_STORAGE_REFUSED) {
        return error;
    }
    group_spawn(&redis->dialer, stay_connected, redis);
    *opened = redis;
    return NULL;
}

bool redis_connected(const struct redis *redis) {
    return redis->socket >= 0;
}

uint64_t redis_era(const struct redis *redis) {
    return redis->era;
}

const struct error *redis_await_room(struct redis *redis, size_t commands) {
    const struct error *error = NULL;
    while (!error && commands > FEW_COMMANDS && redis->backlog > ROOMY_BACKLOG) {
        error = latch_wait(&redis->has_room);
    }
    return error;
}

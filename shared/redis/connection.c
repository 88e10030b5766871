/* A connection is an output buffer and a queue of commands in the same order; replies come in
 * that order too. When it breaks, every command in the queue fails, and its position tells
 * whether Redis can have seen it. Commands sent while there is no connection wait for the next
 * attempt to make one. */
#include "redis/connection.h"

#include "base/log.h"
#include "base/metrics.h"
#include "redis/command.h"
#include "redis/dial.h"
#include "redis/parser.h"

#include <event2/event.h>

enum {
    RECONNECT_PAUSE_MS = 100,
    IDLE_CHECK_MS = 2000,
    WATCHDOG_MS = 100,
    READ_SIZE = 64 * 1024,
    KEPT_OUTPUT_SIZE = 1024 * 1024,
    PLAIN_COMMAND_SIZE = 80,
};

struct pending {
    struct pending *next;
    struct redis_command *command; /* Null once abandoned. */
    uint64_t end_position;
    size_t weight;        /* A script on many rows counts as that many commands. */
    size_t early_replies; /* To ASKING, MULTI and what that queues. */
};

static struct redis_command *take_oldest(struct connection *connection) {
    g_autofree struct pending *pending = connection->oldest;
    connection->oldest = pending->next;
    struct redis *redis = connection->redis;
    redis->backlog -= pending->weight;
    if (redis->backlog <= ROOMY_BACKLOG && redis->backlog + pending->weight > ROOMY_BACKLOG) {
        latch_pulse(&redis->has_room);
    }
    if (pending->command) {
        pending->command->pending = nullptr;
    }
    return pending->command;
}

static void forget_output(struct connection *connection) {
    connection->output_position += connection->output->len;
    connection->output_written = 0;
    if (connection->output->allocated_len > KEPT_OUTPUT_SIZE) {
        g_string_free(connection->output, TRUE);
        connection->output = g_string_new(nullptr);
    }
    g_string_truncate(connection->output, 0);
}

static void fail_commands(struct connection *connection, const char *cause) {
    uint64_t written = connection->output_position + connection->output_written;
    while (connection->oldest) {
        bool sent = connection->oldest->end_position <= written;
        struct redis_command *command = take_oldest(connection);
        if (command) {
            command_fail(command, sent, cause);
        }
    }
    forget_output(connection);
    g_hash_table_remove_all(connection->redis->shared_reads);
}

static void disconnect(struct connection *connection) {
    if (connection->link) {
        event_free(connection->readable);
        event_free(connection->writable);
        parser_free(connection->parser);
        g_clear_pointer(&connection->link, link_close);
    }
}

static void drop(struct connection *connection, const char *cause) {
    LOG(LOG_WARNING, "lost Redis", "redis", connection->address, "cause", cause);
    metric_add(METRIC_REDIS_DROPS, 1);
    fail_commands(connection, cause);
    disconnect(connection);
    connection->redis->era++;
    latch_pulse(&connection->dropped);
    latch_pulse(&connection->redis->doubted);
}

static void write_output(struct connection *connection) {
    GString *output = connection->output;
    struct bytes unwritten =
        bytes_after((struct bytes){output->str, output->len}, connection->output_written);
    if (!connection->link || unwritten.size == 0) {
        return;
    }
    g_hash_table_remove_all(connection->redis->shared_reads);
    const char *cause = nullptr;
    ssize_t written = link_write(connection->link, unwritten, &cause);
    if (written < 0) {
        drop(connection, cause);
        return;
    }
    connection->output_written += (size_t)written;
    if (connection->output_written == output->len) {
        forget_output(connection);
        return;
    }
    if (connection->output_written > output->len / 2) {
        g_string_erase(output, 0, (gssize)connection->output_written);
        connection->output_position += connection->output_written;
        connection->output_written = 0;
    }
    event_add(connection->writable, nullptr);
}

static void on_turn_end(void *context) {
    struct connection *connection = context;
    connection->flush_due = false;
    write_output(connection);
    loop_expect_event();
}

static void on_writable(evutil_socket_t, short, void *connection) {
    write_output(connection);
}

static void take_replies(struct connection *connection) {
    while (connection->oldest) {
        struct redis_command *command = connection->oldest->command;
        enum parse_result result =
            command ? parser_next(connection->parser, command->arena, &command->reply)
                    : parser_next(connection->parser, nullptr, nullptr);
        if (result == PARSE_BROKEN) {
            drop(connection, "its reply cannot be parsed");
        }
        if (result != PARSE_DONE) {
            return;
        }
        if (connection->oldest->early_replies > 0) {
            connection->oldest->early_replies--;
            if (command && !command->early_error && command->reply.type == REPLY_ERROR) {
                command->early_error = command->reply.text.data;
            }
            continue;
        }
        take_oldest(connection);
        if (command && !command_answer(command, connection->address)) {
            drop(connection, "it has become a replica");
        }
    }
}

static void on_readable(evutil_socket_t, short, void *context) {
    struct connection *connection = context;
    char input[READ_SIZE];
    const char *cause = nullptr;
    ssize_t size = link_read(connection->link, input, sizeof input, &cause);
    if (size > 0 && connection->oldest) {
        int64_t now_us = g_get_monotonic_time();
        metric_observe(METRIC_REDIS_WAIT, now_us - connection->waiting_since_us);
        connection->waiting_since_us = now_us;
        connection->silent_ms = 0;
        parser_feed(connection->parser, (struct bytes){input, (size_t)size});
        take_replies(connection);
    } else if (size != 0) {
        drop(connection, size < 0 ? cause : "it spoke unasked");
    }
}

static void on_watchdog(evutil_socket_t, short, void *context) {
    struct connection *connection = context;
    /* By ticks rather than the clock, so that a long turn of our own loop is not held against
     * Redis. */
    connection->silent_ms += WATCHDOG_MS;
    if (connection->oldest && connection->link &&
        connection->silent_ms > connection->redis->target.options.timeout_ms) {
        drop(connection, "it did not answer in time");
    }
    if (!connection->oldest) {
        event_del(connection->watchdog);
    }
}

void connection_send(struct connection *connection, struct redis_command *command,
                     struct bytes wire_form, bool asking) {
    metric_add(METRIC_REDIS_COMMANDS, 1);
    if (asking) {
        g_string_append(connection->output, "*1\r\n$6\r\nASKING\r\n");
    }
    g_string_append_len(connection->output, wire_form.data, (gssize)wire_form.size);
    struct pending *pending = g_new(struct pending, 1);
    *pending =
        (struct pending){.command = command,
                         .end_position = connection->output_position + connection->output->len,
                         .weight = 1 + wire_form.size / PLAIN_COMMAND_SIZE,
                         .early_replies = (size_t)asking + command->scripts_together +
                                          (command->scripts_together > 0)};
    command->pending = pending;
    command->early_error = nullptr;
    if (connection->oldest) {
        connection->newest->next = pending;
    } else {
        connection->oldest = pending;
        connection->silent_ms = 0;
        connection->waiting_since_us = g_get_monotonic_time();
        if (!evtimer_pending(connection->watchdog, nullptr)) {
            evtimer_add(connection->watchdog, &(struct timeval){.tv_usec = WATCHDOG_MS * 1000});
        }
    }
    connection->newest = pending;
    connection->redis->backlog += pending->weight;
    if (!connection->flush_due) {
        connection->flush_due = true;
        loop_defer(&connection->flush);
    }
}

void connection_abandon(struct redis_command *command) {
    if (command->pending) {
        command->pending->command = nullptr;
    }
}

static void connect_once(struct connection *connection, char **last_cause) {
    struct redis *redis = connection->redis;
    struct arena *arena = arena_new();
    const struct error *error = dial(arena, &redis->target, connection->address, &connection->link);
    router_report(redis, connection->address, error, last_cause);
    if (error) {
        fail_commands(connection, error->message);
    } else {
        LOG(redis->opening ? LOG_DEBUG : LOG_INFO, "connected to Redis", "redis",
            connection->address);
        int socket = connection->link->socket;
        connection->parser = parser_new();
        connection->readable =
            event_new(loop_events(), socket, EV_READ | EV_PERSIST, on_readable, connection);
        connection->writable = event_new(loop_events(), socket, EV_WRITE, on_writable, connection);
        event_add(connection->readable, nullptr);
        connection->silent_ms = 0;
        write_output(connection);
    }
    connection->tried = true;
    latch_pulse(&redis->dialled);
    arena_free(arena);
}

static void live(void *context) {
    g_autofree struct connection *connection = context;
    g_autofree char *last_cause = nullptr;
    while (!fiber_cancelled() &&
           (connection->slots > 0 || connection->oldest || !connection->tried)) {
        if (!connection->link) {
            connect_once(connection, &last_cause);
        }
        if (connection->link) {
            latch_wait_for(&connection->dropped, IDLE_CHECK_MS);
        }
        if (!connection->link) {
            fiber_sleep(RECONNECT_PAUSE_MS);
        }
    }
    g_hash_table_remove(connection->redis->connections, connection->address);
    loop_finish_turn();
    fail_commands(connection, "the server is shutting down");
    disconnect(connection);
    event_free(connection->watchdog);
    g_string_free(connection->output, TRUE);
    g_free(connection->address);
}

struct connection *connection_new(struct redis *redis, const char *address) {
    struct connection *connection = g_new(struct connection, 1);
    *connection = (struct connection){
        redis, g_strdup(address),
        .watchdog = event_new(loop_events(), -1, EV_PERSIST, on_watchdog, connection),
        .output = g_string_new(nullptr), .flush = {.run = on_turn_end, .context = connection}};
    g_hash_table_insert(redis->connections, connection->address, connection);
    group_spawn(&redis->fibers, live, connection);
    return connection;
}

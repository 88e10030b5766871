/* What becomes of a command once it is written: where it goes, and what Redis's errors mean.
 *
 *     MOVED       the slot has another owner             send it there
 *     ASK         the key has gone ahead of its slot     send it there, this once
 *     TRYAGAIN    so have some of a script's keys        wait until the slot has followed
 *     NOSCRIPT    the node has not seen the script       send its source
 */
#include "redis/command.h"

#include "base/clock.h"
#include "base/metrics.h"
#include "redis/connection.h"

#include <event2/event.h>

enum { LONGEST_PAUSE_MS = 50 };

struct detour {
    int64_t deadline_ms;
    int64_t pause_ms;
    struct event *timer;
};

static const struct reply nil;

static void settle(struct redis_command *command, const struct error *error) {
    metric_add(METRIC_REDIS_ERRORS, error != nullptr);
    command->error = error;
    latch_open(&command->done);
}

void command_fail(struct redis_command *command, bool was_sent, const char *cause) {
    settle(command, was_sent && command->writes
                        ? error_new(command->arena, REASON_OUTCOME_UNKNOWN,
                                    "Redis may or may not have applied the write: %s", cause)
                        : error_new(command->arena, REASON_STORAGE_UNAVAILABLE,
                                    "Redis is unavailable: %s", cause));
}

void command_send(struct redis_command *command, struct bytes wire_form) {
    const struct redis *redis = command->redis;
    if (redis->owners[command->slot]) {
        connection_send(redis->owners[command->slot], command, wire_form, false);
    } else {
        command_fail(command, false,
                     redis->scout_failure ? redis->scout_failure : "no node has the slot");
    }
}

void command_abandon(void *context) {
    struct redis_command *command = context;
    connection_abandon(command);
    if (command->detour) {
        event_free(command->detour->timer);
    }
}

static void on_pause_end(evutil_socket_t, short, void *context) {
    struct redis_command *command = context;
    command_send(command, command->wire_form);
}

static bool error_is(const char *text, const char *word) {
    return g_str_has_prefix(text, word) && text[strlen(word)] == ' ';
}

/* "MOVED 3999 HOST:PORT". An empty host is that of the node that says so. */
static struct connection *connection_named(const struct redis_command *command, const char *text,
                                           const char *speaker) {
    const char *named = strrchr(text, ' ') + 1;
    bool lacks_host = strrchr(named, ':') == named;
    int host_size = lacks_host ? (int)(strrchr(speaker, ':') - speaker) : 0;
    return router_connection(command->redis,
                             arena_printf(command->arena, "%.*s%s", host_size, speaker, named));
}

static void redirect(struct redis_command *command, const char *text, const char *speaker) {
    struct redis *redis = command->redis;
    if (!command->detour) {
        command->detour = arena_alloc(command->arena, sizeof *command->detour);
        *command->detour = (struct detour){clock_steady_ms() + redis->target.options.timeout_ms, 0,
                                           evtimer_new(loop_events(), on_pause_end, command)};
    }
    struct detour *detour = command->detour;
    if (clock_steady_ms() > detour->deadline_ms) {
        command_fail(command, false, "the slot has been moving for too long");
        return;
    }
    metric_add(METRIC_REDIS_REDIRECTS, 1);
    if (error_is(text, "ASK")) {
        connection_send(connection_named(command, text, speaker), command, command->wire_form,
                        true);
        return;
    }
    if (error_is(text, "MOVED")) {
        router_set_owner(redis, command->slot, connection_named(command, text, speaker));
        latch_pulse(&redis->doubted);
    }
    evtimer_add(detour->timer, &(struct timeval){.tv_usec = detour->pause_ms * 1000});
    detour->pause_ms = MIN(2 * detour->pause_ms + 1, LONGEST_PAUSE_MS);
}

static const struct error *translate_error(struct arena *arena, const char *text) {
    static const char *const did_not_run[] = {"LOADING",  "BUSY",       "MASTERDOWN", "CLUSTERDOWN",
                                              "READONLY", "NOREPLICAS", "MISCONF"};
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(did_not_run); i++) {
        if (error_is(text, did_not_run[i])) {
            return error_new(arena, REASON_STORAGE_UNAVAILABLE, "Redis is unavailable: %s", valid);
        }
    }
    return error_is(text, "OOM")
               ? error_new(arena, REASON_STORAGE_FULL, "Redis is out of memory")
               : error_new(arena,
                           error_is(text, "NOPERM") ? REASON_STORAGE_REFUSED : REASON_INTERNAL,
                           "Redis answered: %s", valid);
}

static const char *first_error(const struct redis_command *command) {
    const struct reply *reply = &command->reply;
    for (size_t i = 0; i < command->scripts_together && reply->type != REPLY_ERROR; i++) {
        reply = reply_at(&command->reply, i);
    }
    return reply->type != REPLY_ERROR ? nullptr
           : command->early_error     ? command->early_error
                                      : reply->text.data;
}

bool command_answer(struct redis_command *command, const char *address) {
    const char *text = first_error(command);
    if (!text) {
        settle(command, nullptr);
    } else if (command->script && error_is(text, "NOSCRIPT")) {
        command_spell_out(command);
        command_send(command, command->wire_form);
    } else if (redis_is_cluster(command->redis) &&
               (error_is(text, "MOVED") || error_is(text, "ASK") || error_is(text, "TRYAGAIN"))) {
        redirect(command, text, address);
    } else {
        settle(command, translate_error(command->arena, text));
    }
    return !text || !error_is(text, "READONLY");
}

const struct error *redis_wait(struct redis_command *command, const struct reply **reply) {
    const struct error *error = latch_wait(&command->done);
    error = error ? error : command->error;
    if (reply) {
        *reply = error ? &nil : &command->reply;
    }
    return error;
}

const struct error *redis_wait_all(struct redis_command *const *commands, size_t count) {
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < count; i++) {
        error = redis_wait(commands[i], nullptr);
    }
    return error;
}

const struct reply *reply_at(const struct reply *reply, size_t index) {
    return index < reply->count ? &reply->items[index] : &nil;
}

int64_t reply_number(const struct reply *reply) {
    return reply->type == REPLY_STRING ? (int64_t)g_ascii_strtoull(reply->text.data, nullptr, 10)
                                       : 0;
}

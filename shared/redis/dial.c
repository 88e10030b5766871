/* Name lookup and the opening conversation block, so they run off the loop. */
#include "redis/dial.h"

#include "base/check.h"
#include "loop/loop.h"

#include <event2/util.h>
#include <glib.h>
#include <hiredis/hiredis.h>

enum {
    USUAL_PORT = 6379,
    LONGEST_WAIT_MS = 5000, /* Shutdown cannot interrupt a dial. */
};

/* Of all that Rankfeed stores. A program refuses any other. */
static const char stored_format[] = "1";

static const char *keep(struct arena *arena, const char *text) {
    return text && *text ? arena_printf(arena, "%s", text) : NULL;
}

const struct error *target_parse(struct arena *arena, const struct redis_options *options,
                                 struct target *target) {
    g_autoptr(GUri) url = g_uri_parse(options->url, G_URI_FLAGS_HAS_PASSWORD, NULL);
    const char *path = url ? g_uri_get_path(url) : "";
    const char *database = path + (*path == '/');
    if (!url || strcmp(g_uri_get_scheme(url), "redis") != 0 || !keep(arena, g_uri_get_host(url)) ||
        g_uri_get_query(url) || database[strspn(database, "0123456789")]) {
        /* The URL may hold a password, so it is not repeated. */
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "--redis must be redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]");
    }
    if (strpbrk(options->key_prefix, "{}")) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "--key-prefix has a brace, which Redis would take for a hash tag");
    }
    *target = (struct target){
        .host = keep(arena, g_uri_get_host(url)),
        .port = g_uri_get_port(url) > 0 ? g_uri_get_port(url) : USUAL_PORT,
        .user = keep(arena, g_uri_get_user(url)),
        .password = keep(arena, g_uri_get_password(url)),
        .database = keep(arena, database),
        .key_prefix = bytes_of(options->key_prefix),
        .timeout_ms = options->timeout_ms,
    };
    target->name = arena_printf(arena, "%s:%d", target->host, target->port);
    return check_optional_id(arena, "--key-prefix", options->key_prefix);
}

struct dialing {
    struct arena *arena;
    const struct target *target;
    redisContext *redis;
    const struct error *error;
    int socket;
};

/* Returns the reply's text. After an error it does nothing, and returns "". */
static const char *ask(struct dialing *dialing, const char *format, ...) {
    if (dialing->error) {
        return "";
    }
    va_list arguments;
    va_start(arguments, format);
    redisReply *reply = redisvCommand(dialing->redis, format, arguments);
    va_end(arguments);
    if (!reply) {
        dialing->error =
            error_new(dialing->arena, REASON_STORAGE_UNAVAILABLE, "%s", dialing->redis->errstr);
        return "";
    }
    arena_defer(dialing->arena, freeReplyObject, reply);
    if (reply->type == REDIS_REPLY_ERROR) {
        bool passing = g_regex_match_simple("^(LOADING|BUSY|MASTERDOWN|READONLY|ERR max number) ",
                                            reply->str, 0, 0);
        dialing->error =
            error_new(dialing->arena, passing ? REASON_STORAGE_UNAVAILABLE : REASON_STORAGE_REFUSED,
                      "Redis at %s answered: %s", dialing->target->name, reply->str);
    }
    return reply->str && !dialing->error ? reply->str : "";
}

static void refuse_if(struct dialing *dialing, bool unfit, const char *why) {
    if (unfit && !dialing->error) {
        dialing->error = error_new(dialing->arena, REASON_STORAGE_REFUSED, "Redis at %s %s",
                                   dialing->target->name, why);
    }
}

static void check_fitness(struct dialing *dialing) {
    const char *info = ask(dialing, "INFO");
    refuse_if(dialing, g_regex_match_simple("\nredis_version:[0-6]\\.", info, 0, 0),
              "is older than 7.0");
    refuse_if(dialing, strstr(info, "\ncluster_enabled:1"),
              "is a Cluster node; use a single Redis");
    refuse_if(dialing, strstr(info, "\nmaxmemory_policy:allkeys"),
              "has an allkeys-* maxmemory-policy, which would evict scores and posts; "
              "set noeviction");
    refuse_if(dialing,
              strstr(info, "\nmaxmemory_policy:volatile") && !strstr(info, "\nmaxmemory:0\r"),
              "has a volatile-* maxmemory-policy, which would evict request ids and let retries "
              "apply twice; set noeviction");

    const char *prefix = dialing->target->key_prefix.data;
    const char *format = ask(dialing, "GET %s{rankfeed}format", prefix);
    if (!*format) {
        format = ask(dialing, "SET %s{rankfeed}format %s NX GET", prefix, stored_format);
    }
    refuse_if(dialing, *format && strcmp(format, stored_format) != 0,
              "holds Rankfeed data in a format that this version cannot read");
}

static void converse(void *context) {
    struct dialing *dialing = context;
    const struct target *target = dialing->target;
    int64_t wait_ms = MIN(target->timeout_ms, LONGEST_WAIT_MS);
    struct timeval timeout = {wait_ms / 1000, wait_ms % 1000 * 1000};
    dialing->redis = redisConnectWithTimeout(target->host, target->port, timeout);
    if (dialing->redis->err || redisSetTimeout(dialing->redis, timeout) != REDIS_OK) {
        dialing->error =
            error_new(dialing->arena, REASON_STORAGE_UNAVAILABLE, "%s", dialing->redis->errstr);
    }
    if (target->password) {
        ask(dialing, "AUTH %s %s", target->user ? target->user : "default", target->password);
    }
    if (target->database) {
        ask(dialing, "SELECT %s", target->database);
    }
    check_fitness(dialing);
    if (dialing->error) {
        redisFree(dialing->redis);
        return;
    }
    dialing->socket = redisFreeKeepFd(dialing->redis);
    evutil_make_socket_nonblocking(dialing->socket);
}

const struct error *dial(struct arena *arena, const struct target *target, int *socket) {
    struct dialing dialing = {.arena = arena, .target = target, .socket = -1};
    loop_offload(converse, &dialing);
    *socket = dialing.socket;
    return dialing.error;
}

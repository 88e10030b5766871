#include "cli/commands/stack.h"

#include "base/clock.h"
#include "base/random.h"
#include "cli/invocation.h"
#include "loop/signals.h"
#include "redis/redis.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MS = 20 };

static const char *const programs[PEERS] = {
    [PEER_RANKING] = "rankfeed-ranking",
    [PEER_SCHEDULER] = "rankfeed-scheduler",
    [PEER_FEED] = "rankfeed-feed",
};

struct child {
    const char *name;
    GPid pid; /* 0 once it has ended. */
};

struct stack {
    struct cli *cli;
    struct arena *arena;
    const char *directory;
    const char *redis_url;
    int lock;
    struct child children[1 + PEERS];
    size_t child_count;
};

int stack_free_port() {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int probe = socket(AF_INET, SOCK_STREAM, 0);
    if (probe < 0 || bind(probe, (struct sockaddr *)&address, size) != 0 ||
        getsockname(probe, (struct sockaddr *)&address, &size) != 0) {
        g_error("cannot find a free port: %s", g_strerror(errno));
    }
    close(probe);
    return ntohs(address.sin_port);
}

/* In reverse, so that each finishes while those it depends on are still there. */
static void stop(void *context) {
    struct stack *stack = context;
    for (size_t i = stack->child_count; i-- > 0;) {
        if (stack->children[i].pid) {
            kill(stack->children[i].pid, SIGTERM);
            (void)TEMP_FAILURE_RETRY(waitpid(stack->children[i].pid, nullptr, 0));
        }
    }
    close(stack->lock);
}

/* Its own session keeps Ctrl-C from reaching the child before its turn. */
static void tie_to_parent(void *) {
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static const struct error *spawn(struct stack *stack, const char *name, const char **argv,
                                 const char *input) {
    /* The URL has the password, which other users could read in a command line. */
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), "RANKFEED_REDIS", stack->redis_url, TRUE);
    g_autoptr(GError) failure = nullptr;
    struct child child = {.name = name};
    int pipe = -1;
    if (!g_spawn_async_with_pipes(
            stack->child_count == 0 ? stack->directory : nullptr, (char **)argv, environment,
            G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
            tie_to_parent, nullptr, &child.pid, &pipe, nullptr, nullptr, &failure)) {
        return error_new(stack->arena, REASON_INTERNAL, "%s", failure->message);
    }
    dprintf(pipe, "%s", input);
    close(pipe);
    stack->children[stack->child_count++] = child;
    return nullptr;
}

/* Waits a moment, and fails if a child has ended. */
static const struct error *watch(struct stack *stack) {
    const struct error *error = fiber_sleep(POLL_MS);
    for (size_t i = 0; !error && i < stack->child_count; i++) {
        struct child *child = &stack->children[i];
        if (waitpid(child->pid, nullptr, WNOHANG) == child->pid) {
            child->pid = 0;
            error =
                error_new(stack->arena, REASON_INTERNAL, "%s has stopped; see %s%s", child->name,
                          i ? "its log above" : stack->directory, i ? "" : "/redis.log");
        }
    }
    return error;
}

static const struct error *start_redis(struct stack *stack) {
    int port = stack_free_port();
    const char *password = random_secret(stack->arena);
    stack->redis_url = arena_printf(stack->arena, "redis://:%s@127.0.0.1:%d", password, port);
    const char *configuration =
        arena_printf(stack->arena,
                     "bind 127.0.0.1\nport %d\nrequirepass %s\nlogfile redis.log\nsave \"\"\n"
                     "appendonly yes\nappendfsync always\nmaxmemory-policy noeviction\n"
                     "hash-max-listpack-value 128\n",
                     port, password);
    const struct error *error =
        spawn(stack, "Redis", (const char *[]){"redis-server", "-", nullptr}, configuration);

    /* It is ready once it has loaded its data, and any prefix will do to find that out. */
    struct arena *arena = arena_new();
    struct redis *redis = nullptr;
    const struct redis_options options = {stack->redis_url, "rf:", .timeout_ms = 5000};
    error = error ? error : error_copy(stack->arena, redis_open(arena, &options, &redis));
    while (!error && !redis_connected(redis)) {
        error = watch(stack);
    }
    arena_free(arena);
    return error;
}

static bool is_serving(struct cli *cli, enum peer peer) {
    struct arena *arena = arena_new();
    bool serving = !cli_check_health(cli, arena, cli->addresses[peer], SECOND_MS);
    arena_free(arena);
    return serving;
}

static const struct error *start_service(struct stack *stack, enum peer peer) {
    struct cli *cli = stack->cli;
    if (g_regex_match_simple(":0+$", cli->addresses[peer], 0, 0)) {
        return error_new(cli->arena, REASON_INVALID_ARGUMENT, "%s needs a port other than 0",
                         cli->addresses[peer]);
    }
    if (is_serving(cli, peer)) {
        return error_new(cli->arena, REASON_INVALID_ARGUMENT, "something is already serving on %s",
                         cli->addresses[peer]);
    }
    g_autofree char *self = g_file_read_link("/proc/self/exe", nullptr);
    g_autofree char *beside_self = g_path_get_dirname(self);
    g_autofree char *program = g_build_filename(beside_self, programs[peer], nullptr);
    const char *argv[] = {program,
                          "--listen",
                          cli->addresses[peer],
                          peer == PEER_RANKING ? nullptr : "--ranking",
                          cli->addresses[PEER_RANKING],
                          nullptr};
    const struct error *error = spawn(stack, programs[peer], argv, "");
    while (!error && !is_serving(cli, peer)) {
        error = watch(stack);
    }
    return error;
}

static const struct error *lock_directory(struct stack *stack) {
    const char *path = arena_printf(stack->arena, "%s/lock", stack->directory);
    stack->lock = g_mkdir_with_parents(stack->directory, S_IRWXU) == 0
                      ? open(path, O_CREAT | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR)
                      : -1;
    if (stack->lock < 0) {
        return error_new(stack->arena, REASON_INVALID_ARGUMENT, "cannot keep data in %s: %s",
                         stack->directory, g_strerror(errno));
    }
    arena_defer(stack->arena, stop, stack);
    if (flock(stack->lock, LOCK_EX | LOCK_NB) != 0) {
        return error_new(stack->arena, REASON_INVALID_ARGUMENT, "another `rankfeed up` is using %s",
                         stack->directory);
    }
    return nullptr;
}

static const struct error *check_settings(const struct cli *cli) {
    if (cli->credentials.tls || (cli->credentials.token && !g_getenv("RANKFEED_TOKENS_FILE")) ||
        g_getenv("RANKFEED_METRICS_LISTEN") || g_getenv("RANKFEED_HEALTH_LISTEN")) {
        return error_new(
            cli->arena, REASON_INVALID_ARGUMENT,
            "private services take no --token, --tls options, RANKFEED_METRICS_LISTEN or "
            "RANKFEED_HEALTH_LISTEN; unset them, or run the three servers yourself");
    }
    return nullptr;
}

const struct error *stack_start(struct cli *cli, const char *data_directory,
                                struct stack **started) {
    struct stack *stack = *started = ARENA_NEW(cli->arena, struct stack, 1);
    *stack = (struct stack){.cli = cli, .arena = cli->arena, .directory = data_directory};
    g_setenv("RANKFEED_LOG_LEVEL", "warning", FALSE);
    const struct error *error = check_settings(cli);
    error = error ? error : lock_directory(stack);
    error = error ? error : start_redis(stack);
    for (enum peer peer = 0; !error && peer < PEERS; peer++) {
        error = start_service(stack, peer);
    }
    return error;
}

static const struct error *run_up(struct invocation *invocation) {
    struct cli *cli = invocation->cli;
    const char *directory = argument(invocation, "data");
    struct stack *stack = nullptr;
    signals_cancel_on_stop(cli->arena);
    const struct error *error = stack_start(cli, directory, &stack);
    if (!error) {
        printf("Rankfeed is up, with its data in %s. Ctrl-C stops it.\n"
               "  ranking    %s\n  scheduler  %s\n  feed       %s\n",
               directory, cli->addresses[PEER_RANKING], cli->addresses[PEER_SCHEDULER],
               cli->addresses[PEER_FEED]);
        fflush(stdout);
    }
    while (!error) {
        error = watch(stack);
    }
    return fiber_cancelled() ? nullptr : error;
}

const struct command stack_commands[] = {
    {"up", "Run a private Redis and the three services until Ctrl-C", "up --data ~/rankfeed",
     PARAMETERS(FLAG("data", nullptr, "Where Redis keeps its files", .placeholder = "DIRECTORY",
                     .fallback = "data")),
     .run = run_up},
    {},
};

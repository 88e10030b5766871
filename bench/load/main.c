/* Makes calls, so many at a time or so many a second, and prints their timing as JSON. */
#include "base/flags.h"
#include "load/load.h"
#include "loop/group.h"
#include "loop/signals.h"
#include "rpc/rpc.h"

#include "rankfeed/v1/feed.pb-c.h"
#include "rankfeed/v1/ranking.pb-c.h"
#include "rankfeed/v1/recent.pb-c.h"
#include "rankfeed/v1/snapshot.pb-c.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_IN_FLIGHT = 4000,
    MOST_STREAMS = 20000,
};

struct run {
    struct arena *arena;
    struct load load;
    const struct workload *workload;
    int64_t calls;
    int64_t in_flight;
    int64_t rate;
    char **board_ids;
    int64_t boards;
    bool await_deliveries;
    GArray *latencies_us;
    const struct error *error;
};

static void call_once(void *context) {
    struct run *run = context;
    struct arena *arena = arena_new();
    int64_t start_us = g_get_monotonic_time();
    run->load.board_id = run->board_ids[run->load.calls_begun++ % run->boards];
    const struct error *error = run->workload->call(&run->load, arena);
    int64_t latency_us = g_get_monotonic_time() - start_us;
    g_array_append_val(run->latencies_us, latency_us);
    run->error = error ? error_copy(run->arena, error) : run->error;
    arena_free(arena);
}

static void keep_calling(void *context) {
    struct run *run = context;
    while (!run->error && run->load.calls_begun < run->calls) {
        call_once(run);
    }
}

/* Calls begin on time however slow the earlier ones are, so a stall counts in full. */
static void call_steadily(struct run *run) {
    struct group calls = {};
    signals_cancel_on_stop(run->arena);
    puts("started");
    fflush(stdout);
    int64_t start_us = g_get_monotonic_time();
    for (int64_t begun = 0; begun < run->calls && !run->error && !fiber_sleep(1);) {
        int64_t due = 1 + (g_get_monotonic_time() - start_us) * run->rate / G_USEC_PER_SEC;
        for (; begun < MIN(due, run->calls) && group_size(&calls) < MOST_IN_FLIGHT; begun++) {
            group_spawn(&calls, call_once, run);
        }
    }
    group_wait_out(&calls);
}

static int compare_latencies(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static const struct error *measure(struct run *run) {
    g_autoptr(GArray) latencies = g_array_new(FALSE, FALSE, sizeof(int64_t));
    run->latencies_us = latencies;
    int64_t start_us = g_get_monotonic_time();
    if (run->rate) {
        call_steadily(run);
    } else {
        group_run((size_t)run->in_flight, keep_calling, run);
    }
    if (!run->error && run->await_deliveries) {
        run->error = await_deliveries(&run->load, run->arena);
    }
    int64_t elapsed_us = g_get_monotonic_time() - start_us;
    if (latencies->len == 0) {
        return error_new(run->arena, REASON_CANCELLED, "stopped before the first call");
    }
    g_array_sort(latencies, compare_latencies);
    printf("{\"calls\": %u, \"elapsed_us\": %" PRId64 ", \"p50_us\": %" PRId64
           ", \"p99_us\": %" PRId64 "}\n",
           latencies->len, elapsed_us, g_array_index(latencies, int64_t, latencies->len / 2),
           g_array_index(latencies, int64_t, (size_t)latencies->len * 99 / 100));
    return run->error;
}

static const struct workload *find_workload(const char *name) {
    static const struct workload *const tables[] = {ranking_workloads, ranking_method_workloads,
                                                    feed_workloads, feed_method_workloads};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const struct workload *workload = tables[i]; workload->name; workload++) {
            if (strcmp(workload->name, name) == 0) {
                return workload;
            }
        }
    }
    return nullptr;
}

static void name_boards(struct run *run, const char *first) {
    run->board_ids = ARENA_NEW(run->arena, char *, (size_t)run->boards);
    for (int64_t i = 0; i < run->boards; i++) {
        run->board_ids[i] = i ? numbered(run->arena, first, i) : message_string(first);
    }
}

static const struct error *connect_to(struct load *load, struct rpc_peer peer,
                                      const char *const paths[SECRET_FILES]) {
    static const ProtobufCServiceDescriptor *const services[] = {
        &rankfeed__v1__ranking_service__descriptor, &rankfeed__v1__snapshot_service__descriptor,
        &rankfeed__v1__recent_service__descriptor, &rankfeed__v1__feed_service__descriptor,
        nullptr};
    struct keyring *keyring = nullptr;
    const struct error *error = keyring_open(load->arena, paths, &keyring);
    peer.keyring = keyring;
    peer.tls = paths[FILE_CA];
    load->client = error ? nullptr : rpc_client_new(load->arena, peer, services);
    return error;
}

static const struct error *read_ids(struct load *load, const char *path) {
    char *text = nullptr;
    if (!g_file_get_contents(path, &text, nullptr, nullptr)) {
        return error_new(load->arena, REASON_INVALID_ARGUMENT, "cannot read %s", path);
    }
    arena_defer(load->arena, g_free, text);
    GArray *ids = arena_array(load->arena, sizeof(char *));
    for (char *id = nullptr; (id = strsep(&text, "\n"));) {
        g_array_append_val(ids, id);
    }
    load->ids = (void *)ids->data;
    load->id_count = ids->len;
    return nullptr;
}

static const struct error *prepare(struct run *run, char **argv) {
    int64_t seed = 0;
    const char *board_id = nullptr;
    const char *ids_path = nullptr;
    struct rpc_peer peer = {};
    const char **secret_paths = ARENA_NEW(run->arena, const char *, SECRET_FILES);
    const struct flag flags[] = {
        {"calls", "COUNT", "1", "How many", .number = &run->calls, .min = 1, .max = 100'000'000},
        {"in-flight", "COUNT", "64", "How many at once", .number = &run->in_flight, .min = 1,
         .max = MOST_STREAMS},
        {"rate", "COUNT", "0", "Begin this many a second instead, and stop early on SIGTERM",
         .number = &run->rate, .max = 1'000'000},
        {"population", "COUNT", "100", "How many ids to choose from",
         .number = &run->load.population, .min = 1, .max = INT32_MAX},
        {"id-size", "BYTES", "0", "Make ids of random hex digits", .number = &run->load.id_size,
         .max = 128},
        {"hot", nullptr, nullptr, "Name the same members each time", .on = &run->load.hot},
        {"boards", "COUNT", "1", "Take turns at BOARD, BOARD1 and so on", .number = &run->boards,
         .min = 1, .max = 1'000'000},
        {"token", "TOKEN", nullptr, "A bearer token", .text = &peer.token},
        {"tls-ca", "FILE", nullptr, "Who signs the server's certificate",
         .text = &secret_paths[FILE_CA]},
        {"board", "BOARD", "board", "Which one", .text = &board_id},
        {"ids", "FILE", nullptr, "The users of a feed's calls, one on each line",
         .text = &ids_path},
        {"seed", "NUMBER", "0", "For the choices", .number = &seed, .max = UINT32_MAX},
        {"await-deliveries", nullptr, nullptr, "Go on until no post is pending",
         .on = &run->await_deliveries},
        {},
    };
    char **operands = nullptr;
    const struct error *error =
        flags_parse(run->arena, argv,
                    &(struct usage){"WORKLOAD ADDRESS", 2, .summary = "The benchmark's client."},
                    (const struct flag *[]){flags, nullptr}, &operands);
    if (error) {
        return error;
    }
    run->workload = find_workload(operands[0]);
    if (!run->workload) {
        return error_new(run->arena, REASON_INVALID_ARGUMENT, "no such workload");
    }
    name_boards(run, board_id);
    g_rand_set_seed(run->load.random, (guint32)seed);
    peer.address = operands[1];
    error = connect_to(&run->load, peer, secret_paths);
    return error || !ids_path ? error : read_ids(&run->load, ids_path);
}

static int run_load(void *argv) {
    g_autoptr(GRand) random = g_rand_new();
    struct run run = {.arena = arena_new(), .load.random = random};
    run.load.arena = run.arena;
    rpc_init(run.arena);
    const struct error *error = prepare(&run, argv);
    error = error ? error : measure(&run);
    if (error) {
        fprintf(stderr, "rankfeed-load: %s\n", error->message);
    }
    arena_free(run.arena);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int, char **argv) {
    return loop_run(run_load, argv);
}

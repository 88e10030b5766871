/* Makes a fixed number of calls, so many at a time, and prints their timing as JSON. */
#include "base/flags.h"
#include "load/workloads.h"
#include "loop/group.h"
#include "rpc/rpc.h"

#include "rankfeed/v1/feed.pb-c.h"
#include "rankfeed/v1/ranking.pb-c.h"
#include "rankfeed/v1/snapshot.pb-c.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct run {
    struct arena *arena;
    struct load load;
    const struct workload *workload;
    int64_t calls;
    int64_t in_flight;
    bool await_deliveries;
    int64_t *latencies_us;
    const struct error *error;
};

static void keep_calling(void *context) {
    struct run *run = context;
    while (!run->error && run->load.calls_begun < run->calls) {
        int64_t *latency_us = &run->latencies_us[run->load.calls_begun++];
        struct arena *arena = arena_new();
        int64_t start_us = g_get_monotonic_time();
        const struct error *error = run->workload->call(&run->load, arena);
        *latency_us = g_get_monotonic_time() - start_us;
        run->error = error ? error_copy(run->arena, error) : run->error;
        arena_free(arena);
    }
}

static int compare_latencies(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static const struct error *measure(struct run *run) {
    run->latencies_us = ARENA_NEW(run->arena, int64_t, (size_t)run->calls);
    int64_t start_us = g_get_monotonic_time();
    group_run((size_t)run->in_flight, keep_calling, run);
    if (!run->error && run->await_deliveries) {
        run->error = await_deliveries(&run->load, run->arena);
    }
    int64_t elapsed_us = g_get_monotonic_time() - start_us;
    qsort(run->latencies_us, (size_t)run->calls, sizeof(int64_t), compare_latencies);
    printf("{\"elapsed_us\": %" PRId64 ", \"p50_us\": %" PRId64 ", \"p99_us\": %" PRId64 "}\n",
           elapsed_us, run->latencies_us[run->calls / 2], run->latencies_us[run->calls * 99 / 100]);
    return run->error;
}

static const struct error *prepare(struct run *run, char **argv) {
    int64_t seed = 0;
    const struct flag flags[] = {
        {"calls", "COUNT", "1", "How many", .number = &run->calls, .min = 1, .max = 100000000},
        {"in-flight", "COUNT", "64", "How many at once", .number = &run->in_flight, .min = 1,
         .max = 4096},
        {"population", "COUNT", "100", "How many ids to choose from",
         .number = &run->load.population, .min = 100, .max = INT32_MAX},
        {"seed", "NUMBER", "0", "For the choices", .number = &seed, .max = UINT32_MAX},
        {"await-deliveries", NULL, NULL, "Go on until no post is pending",
         .on = &run->await_deliveries},
        {0},
    };
    char **operands = NULL;
    const struct error *error = flags_parse(
        run->arena, argv, &(struct usage){"WORKLOAD ADDRESS", 2, "The benchmark's client."},
        (const struct flag *[]){flags, NULL}, &operands);
    if (error) {
        return error;
    }
    for (run->workload = workloads; g_strcmp0(run->workload->name, operands[0]) != 0;
         run->workload++) {
        if (!run->workload->name) {
            return error_new(run->arena, REASON_INVALID_ARGUMENT, "no such workload");
        }
    }
    g_rand_set_seed(run->load.random, (guint32)seed);
    run->load.client = rpc_client_new(
        run->arena, operands[1],
        (const ProtobufCServiceDescriptor *[]){&rankfeed__v1__ranking_service__descriptor,
                                               &rankfeed__v1__snapshot_service__descriptor,
                                               &rankfeed__v1__feed_service__descriptor, NULL});
    return NULL;
}

static int run_load(void *argv) {
    g_autoptr(GRand) random = g_rand_new();
    struct run run = {.arena = arena_new(), .load.random = random};
    rpc_init(run.arena);
    const struct error *error = prepare(&run, argv);
    error = error ? error : measure(&run);
    if (error) {
        fprintf(stderr, "rankfeed-load: %s\n", error->message);
    }
    arena_free(run.arena);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc G_GNUC_UNUSED, char **argv) {
    return loop_run(run_load, argv);
}

/* A tour, made of the commands that a user would type. */
#include "cli/commands/stack.h"

#include "base/clock.h"
#include "cli/run.h"
#include "loop/signals.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    /* The feed service's default threshold, so the celebrity is delivered by pull. */
    CELEBRITY_FOLLOWERS = 100'000,
    FRIENDS = 3,
    DIRECTORY_DEPTH = 4,
};

/* A line that begins with a capital is narration. */
static const char *const tour[] = {
    "Loading the players, and building their snapshot",
    "board create demo-season --mode snapshot --operation set --refresh-interval 1h",
    "import scores demo-season players.csv",
    "top demo-season --size 3",
    "What demo:2 sees",
    "around demo-season demo:2 --size 5",
    "Then demo:2 reaches 90100, and sees the new rank at once, on the same snapshot",
    "submit demo-season demo:2 90100",
    "around demo-season demo:2 --size 5",
    "Loading a follow graph in which demo:1 has 100000 followers",
    "import follows follows.csv",
    "Four players post",
    "post publish demo:3 'First match of the season'",
    "post publish demo:1 'Still at the top'",
    "post publish demo:4 'Looking for a team'",
    "post publish demo:2 'Up 90000 in one game'",
    "The feed of demo:2, with each author's rank",
    "feed show demo:2 --board demo-season",
};

static void write_players(FILE *file, int64_t players) {
    fputs("member,score\ndemo:1,100000\ndemo:2,100\n", file);
    for (int64_t i = 3; i <= players; i++) {
        double skill = g_random_double() * g_random_double();
        fprintf(file, "demo:%" PRId64 ",%d\n", i, (int)(skill * skill * 100'000));
    }
}

static void write_follows(FILE *file, int64_t followers) {
    fputs("user,target\n", file);
    for (int64_t i = 2; i < 2 + followers; i++) {
        fprintf(file, "demo:%" PRId64 ",demo:1\n", i);
        for (int64_t j = 1; i < 1000 && j <= FRIENDS; j++) {
            fprintf(file, "demo:%" PRId64 ",demo:%" PRId64 "\n", i, i + j);
        }
    }
}

static const struct error *generate(struct arena *arena, const char *directory, const char *name,
                                    void (*write)(FILE *file, int64_t count), int64_t count) {
    FILE *file = fopen(arena_printf(arena, "%s/%s", directory, name), "we");
    if (file) {
        write(file, count);
    }
    return file && fclose(file) == 0 ? nullptr
                                     : error_new(arena, REASON_INTERNAL, "cannot write in %s: %s",
                                                 directory, g_strerror(errno));
}

static const struct error *play(struct cli *cli, const char *directory, const char *line) {
    bool narrates = g_ascii_isupper(line[0]);
    printf(narrates ? "\n== %s\n" : "$ rankfeed %s\n", line);
    fflush(stdout);
    g_auto(GStrv) words = nullptr;
    if (narrates || !g_shell_parse_argv(line, nullptr, &words, nullptr)) {
        return nullptr;
    }
    const struct command *command = command_named(cli->arena, words[0]);
    char **argv = words + !command;
    command =
        command ? command
                : command_named(cli->arena, arena_printf(cli->arena, "%s %s", words[0], words[1]));
    struct invocation *invocation = invocation_new(cli, cli->arena, command);
    const struct error *error = invocation_parse(invocation, argv, nullptr);
    const char *file = argument(invocation, "FILE");
    int64_t start_ms = clock_steady_ms();
    if (file) {
        invocation_set(invocation, "FILE", arena_printf(cli->arena, "%s/%s", directory, file));
    }
    error = error ? error : run_command(invocation);
    if (!error && file) {
        printf("Done in %.1f s.\n", (double)(clock_steady_ms() - start_ms) / SECOND_MS);
    }
    return error;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

static void remove_directory(void *path) {
    nftw(path, remove_entry, DIRECTORY_DEPTH, FTW_DEPTH | FTW_PHYS);
    g_free(path);
}

static const struct error *start_private_stack(struct cli *cli, const char *directory) {
    for (enum peer peer = 0; peer < PEERS; peer++) {
        cli->addresses[peer] = arena_printf(cli->arena, "127.0.0.1:%d", stack_free_port());
    }
    puts("== Starting a private Redis and the three services, on temporary data");
    return stack_start(cli, directory, &(struct stack *){nullptr});
}

static const struct error *run_demo(struct invocation *invocation) {
    struct cli *cli = invocation->cli;
    signals_cancel_on_stop(cli->arena);
    g_autoptr(GError) failure = nullptr;
    char *directory = g_dir_make_tmp("rankfeed-demo-XXXXXX", &failure);
    if (!directory) {
        return error_new(cli->arena, REASON_INTERNAL, "%s", failure->message);
    }
    arena_defer(cli->arena, remove_directory, directory);
    int64_t players = 0;
    const struct error *error = argument_read(
        invocation, (struct flag){"players", .number = &players, .min = 10, .max = 100'000'000});
    error = error || argument(invocation, "running") ? error : start_private_stack(cli, directory);
    error = error ? error : generate(cli->arena, directory, "players.csv", write_players, players);
    error =
        error ? error
              : generate(cli->arena, directory, "follows.csv", write_follows, CELEBRITY_FOLLOWERS);
    for (size_t i = 0; !error && i < G_N_ELEMENTS(tour); i++) {
        error = play(cli, directory, tour[i]);
    }
    return error;
}

const struct command demo_commands[] = {
    {"demo", "Show the product on generated data, and leave nothing behind", "demo --players 50000",
     PARAMETERS(
         FLAG("players", nullptr, "How many to generate", .placeholder = "N",
              .fallback = "1000000"),
         FLAG("running", nullptr,
              "Use the services that are running, and leave the board demo-season and users demo:N "
              "there")),
     .run = run_demo},
    {},
};

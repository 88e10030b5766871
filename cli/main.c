#include "base/log.h"
#include "cli/commands.h"
#include "loop/loop.h"
#include "rpc/rpc.h"

#include <glib.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

static const struct command {
    const char *name;
    struct usage usage;
    const struct error *(*run)(struct cli *cli);
} commands[] = {
    {"up", {"", 0, "Run a private Redis and the three services until Ctrl-C"}, command_up},
    {"demo", {"", 0, "Show the product on generated data, and leave nothing behind"}, command_demo},
    {"health", {"ADDRESS", 1, "Succeed if the server there is ready"}, command_health},
    {"board create", {"BOARD", 1, "Create a leaderboard"}, command_board_create},
    {"import scores",
     {"BOARD FILE", 2, "Submit the scores in a CSV file (- is standard input)"},
     command_import_scores},
    {"import follows",
     {"FILE", 1, "Add the follows in a CSV file (- is standard input)"},
     command_import_follows},
    {"submit", {"BOARD MEMBER SCORE", 3, "Submit one score"}, command_submit},
    {"top", {"BOARD", 1, "Show the top of a board"}, command_top},
    {"around", {"BOARD MEMBER", 2, "Show the rows around a member"}, command_around},
    {"snapshot build", {"BOARD", 1, "Refresh a board's snapshot now"}, command_snapshot_build},
    {"snapshot list", {"", 0, "Show the state of every board's snapshot"}, command_snapshot_list},
    {"post", {"AUTHOR TEXT", 2, "Publish a post"}, command_post},
    {"feed", {"USER", 1, "Show a user's feed"}, command_feed},
};

static void print_help(FILE *out) {
    fputs("Usage: rankfeed COMMAND [OPTION...]\n\nCommands:\n", out);
    for (const struct command *command = commands; command < commands + G_N_ELEMENTS(commands);
         command++) {
        g_autofree char *form = g_strconcat(command->name, " ", command->usage.operands, NULL);
        fprintf(out, "  %-26s %s\n", form, command->usage.summary);
    }
    fputs("\nrankfeed COMMAND --help lists a command's options.\n", out);
}

/* Leaves `argv` at the last word of the command's name. */
static const struct command *find_command(char ***argv) {
    char **words = *argv + 1;
    g_autofree char *two_words = g_strjoin(" ", words[0], words[1], NULL);
    for (const struct command *command = commands; command < commands + G_N_ELEMENTS(commands);
         command++) {
        bool is_long = strchr(command->name, ' ');
        if (strcmp(command->name, is_long ? two_words : words[0]) == 0) {
            *argv = words + is_long;
            return command;
        }
    }
    return NULL;
}

struct invocation {
    const struct command *command;
    char **argv;
};

static int run(void *context) {
    const struct invocation *invocation = context;
    struct cli cli = {
        .arena = arena_new(), .argv = invocation->argv, .usage = invocation->command->usage};
    rpc_init(cli.arena);
    const struct error *error = invocation->command->run(&cli);
    if (error) {
        fflush(stdout);
        fprintf(stderr, "%s: %s\n", g_get_prgname(), error->message);
    }
    if (error && error->reason == REASON_PEER_UNAVAILABLE) {
        fputs("Is Rankfeed running there? `rankfeed up` starts it.\n", stderr);
    }
    int status = !error ? EXIT_SUCCESS : cli.misused ? EXIT_USAGE : EXIT_FAILURE;
    arena_free(cli.arena);
    return status;
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "");
    log_set_level(LOG_ERROR);
    if (argc < 2 || g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_help(argc < 2 ? stderr : stdout);
        return argc < 2 ? EXIT_USAGE : EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("rankfeed " RANKFEED_VERSION);
        return EXIT_SUCCESS;
    }
    const struct command *command = find_command(&argv);
    if (!command) {
        fprintf(stderr, "rankfeed: \"%s\" is not a whole command\n\n", argv[1]);
        print_help(stderr);
        return EXIT_USAGE;
    }
    char name[64];
    snprintf(name, sizeof name, "rankfeed %s", command->name);
    g_set_prgname(name);
    return loop_run(run, &(struct invocation){command, argv});
}

#include "base/log.h"
#include "cli/help/help.h"
#include "cli/run.h"
#include "cli/text/printable.h"
#include "loop/loop.h"
#include "rpc/rpc.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>

static enum exit_status status_of(const struct invocation *invocation, const struct error *error) {
    if (!error || invocation->misused) {
        return error ? STATUS_MISUSED : STATUS_DONE;
    }
    switch (error->code) {
    case CODE_NOT_FOUND:
        return STATUS_NOT_FOUND;
    case CODE_UNAUTHENTICATED:
    case CODE_PERMISSION_DENIED:
        return STATUS_NOT_ALLOWED;
    case CODE_UNAVAILABLE:
        return STATUS_UNAVAILABLE;
    case CODE_UNKNOWN:
    case CODE_DEADLINE_EXCEEDED:
        return STATUS_UNKNOWN;
    default:
        return code_is_refusal(error->code) ? STATUS_REFUSED : STATUS_FAILED;
    }
}

static void report(struct arena *arena, const struct error *error) {
    fflush(stdout);
    fprintf(stderr, "%s: ", g_get_prgname());
    g_auto(GStrv) lines = g_strsplit(error->message, "\n", -1);
    for (char **line = lines; *line; line++) {
        fprintf(stderr, "%s\n", printable(arena, bytes_of(*line)));
    }
    if (error->reason == REASON_PEER_UNAVAILABLE && error->code == CODE_UNAVAILABLE) {
        fputs("Is Rankfeed running there? `rankfeed up` starts it, and `rankfeed status` checks.\n",
              stderr);
    }
}

/* `argv` is at the last word of the command's name. */
static int run(struct cli *cli, const struct command *command, char **argv) {
    g_set_prgname(arena_printf(cli->arena, "rankfeed %s", command->name));
    struct invocation *invocation = invocation_new(cli, cli->arena, command);
    const struct error *error = invocation_parse(invocation, argv, cli_flags(cli));
    error = error ? error : cli_open(cli);
    invocation->misused = error != nullptr;
    error = error ? error : run_command(invocation);
    /* A reader that has had enough, such as `head`, is no failure. */
    if (!error && (fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE) {
        error = error_new(cli->arena, REASON_INTERNAL, "cannot write: %s", g_strerror(errno));
    }
    if (error) {
        report(cli->arena, error);
    }
    return (int)status_of(invocation, error);
}

static bool asks_for_help(const char *word) {
    return g_strv_contains((const char *[]){"--help", "-h", "help", nullptr}, word);
}

static int dispatch(struct cli *cli, char **words) {
    struct arena *arena = cli->arena;
    if (!words[0] || (asks_for_help(words[0]) && !words[1])) {
        help_print_all(cli, words[0] ? stdout : stderr);
        return words[0] ? STATUS_DONE : STATUS_MISUSED;
    }
    if (strcmp(words[0], "--version") == 0) {
        puts("rankfeed " RANKFEED_VERSION);
        return STATUS_DONE;
    }
    if (asks_for_help(words[0])) {
        size_t count = g_strv_length(words);
        memmove(words, words + 1, (count - 1) * sizeof *words);
        words[count - 1] = "--help";
    }
    const struct command *command = command_named(arena, words[0]);
    if (!command && words[1]) {
        command = command_named(arena, arena_printf(arena, "%s %s", words[0], words[1]));
    }
    if (command) {
        return run(cli, command, words + (strcmp(command->name, words[0]) != 0));
    }
    bool asked = words[1] && asks_for_help(words[1]);
    if (help_print_noun(arena, words[0], asked ? stdout : stderr)) {
        return asked ? STATUS_DONE : STATUS_MISUSED;
    }
    fprintf(stderr, "rankfeed: \"%s\" is no command%s. `rankfeed help` lists them.\n",
            printable(arena, bytes_of(words[0])),
            words[0][0] == '-' ? ", and options go after one" : "");
    return STATUS_MISUSED;
}

static int run_in_loop(void *words) {
    struct cli cli = {.arena = arena_new()};
    rpc_init(cli.arena);
    int status = dispatch(&cli, words);
    arena_free(cli.arena);
    return status;
}

int main(int, char **argv) {
    setlocale(LC_CTYPE, "");
    log_set_level(LOG_ERROR);
    return loop_run(run_in_loop, argv + 1);
}

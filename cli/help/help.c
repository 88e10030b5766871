#include "cli/help/help.h"

const char *const exit_status_meanings[STATUSES] = {
    [STATUS_DONE] = "Done.",
    [STATUS_FAILED] = "Any other failure, or the answer to a question was no.",
    [STATUS_MISUSED] = "A mistake in the command.",
    [STATUS_NOT_FOUND] = "No such board, member, group or post.",
    [STATUS_REFUSED] = "Refused: a bad file or value, or a period that is final.",
    [STATUS_NOT_ALLOWED] = "The token is missing or wrong, or its role is too low.",
    [STATUS_UNAVAILABLE] = "A service or Redis cannot be reached.",
    [STATUS_UNKNOWN] = "No answer came, so a write may or may not have been applied.",
};

const char *help_flag_form(struct arena *arena, const struct flag *flag) {
    return flag->placeholder ? arena_printf(arena, "--%s=%s", flag->name, flag->placeholder)
                             : arena_printf(arena, "--%s", flag->name);
}

const char *help_flag_text(struct arena *arena, const struct flag *flag) {
    return flag->fallback ? arena_printf(arena, "%s (default: %s)", flag->help, flag->fallback)
                          : flag->help;
}

static void print_line(FILE *out, const char *form, const char *text) {
    fprintf(out, "  %-30s %s\n", form, text);
}

static void print_command(struct arena *arena, const struct command *command, FILE *out) {
    print_line(out, arena_printf(arena, "%s %s", command->name, command_operands(arena, command)),
               command->summary);
}

void help_print_all(struct cli *cli, FILE *out) {
    struct arena *arena = cli->arena;
    fputs("Usage: rankfeed COMMAND [OPTION...]\n", out);
    for (const struct topic *topic = topics; topic->title; topic++) {
        fprintf(out, "\n%s:\n", topic->title);
        for (const struct command *const *table = topic->tables; *table; table++) {
            for (const struct command *command = *table; command->name; command++) {
                print_command(arena, command, out);
            }
        }
    }
    fputs("\nOptions of every command:\n", out);
    for (const struct flag *flag = cli_flags(cli); flag->name; flag++) {
        print_line(out, help_flag_form(arena, flag), help_flag_text(arena, flag));
    }
    fputs("\n`rankfeed COMMAND --help` has a command's own options, and examples.\n", out);
}

bool help_print_noun(struct arena *arena, const char *noun, FILE *out) {
    const char *start = arena_printf(arena, "%s ", noun);
    bool found = false;
    for (const struct command **command = commands_all(arena); *command; command++) {
        if (g_str_has_prefix((*command)->name, start)) {
            if (!found) {
                fprintf(out, "Usage: rankfeed %s VERB [OPTION...]\n\n", noun);
            }
            found = true;
            print_command(arena, *command, out);
        }
    }
    return found;
}

const char *help_epilogue(struct arena *arena, const struct command *command) {
    g_auto(GStrv) examples = g_strsplit(command->example, "\n", -1);
    g_autofree char *lines = g_strjoinv("\n  rankfeed ", examples);
    return arena_printf(arena,
                        "Examples:\n  rankfeed %s\n\n"
                        "`rankfeed help` has the options for addresses, tokens and TLS.\n",
                        lines);
}

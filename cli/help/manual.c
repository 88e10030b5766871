/* The manual page, in roff. */
#include "cli/help/help.h"

#include "cli/request.h"

static const char introduction[] =
    "A client of Rankfeed's three gRPC services: ranking, scheduler and feed. Scores are read and "
    "shown with the board's decimals. A TIME is in the board's time zone, or else the local one, "
    "unless it has an offset: now, yesterday, 3 days ago, 2026-03-01, 2026-03-01 18:00, "
    "1 Mar 2026, 2026-03-01T18:00:00+09:00. A DURATION is 250ms, 10s, 5m, 2h or 30d. Each option "
    "can also be set by a variable: --some-name is RANKFEED_SOME_NAME.";

static void print_text(const char *text) {
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "\\", "\\e", 0);
    g_string_replace(escaped, "-", "\\-", 0);
    g_string_replace(escaped, "'", "\\(aq", 0);
    printf("\\&%s\n", escaped->str);
}

static void print_item(const char *term, const char *text) {
    fputs(".TP\n.B\n", stdout);
    print_text(term);
    print_text(text);
}

static void print_command(struct arena *arena, const struct command *command) {
    printf(".SS \"rankfeed %s %s\"\n", command->name, command_operands(arena, command));
    print_text(arena_printf(arena, "%s.", command->summary));
    for (const struct parameter *each = command_parameters(arena, command); each->name; each++) {
        if (!parameter_is_operand(each)) {
            struct flag flag = request_flag(arena, command, each);
            print_item(help_flag_form(arena, &flag), help_flag_text(arena, &flag));
        }
    }
    puts(".PP\n.EX");
    g_auto(GStrv) examples = g_strsplit(command->example, "\n", -1);
    for (char **example = examples; *example; example++) {
        print_text(arena_printf(arena, "$ rankfeed %s", *example));
    }
    puts(".EE");
}

static const struct error *print_manual(struct invocation *invocation) {
    struct arena *arena = invocation->arena;
    puts(".TH RANKFEED 1 \"\" \"Rankfeed " RANKFEED_VERSION "\"\n"
         ".SH NAME\nrankfeed \\- leaderboards and news feeds\n"
         ".SH SYNOPSIS\n.B rankfeed\nCOMMAND [OPERAND...] [OPTION...]\n.SH DESCRIPTION");
    print_text(introduction);
    puts(".SH OPTIONS");
    for (const struct flag *flag = cli_flags(invocation->cli); flag->name; flag++) {
        print_item(help_flag_form(arena, flag), help_flag_text(arena, flag));
    }
    puts(".SH COMMANDS");
    for (const struct command **command = commands_all(arena); *command; command++) {
        print_command(arena, *command);
    }
    puts(".SH EXIT STATUS");
    for (int status = 0; status < STATUSES; status++) {
        print_item(arena_printf(arena, "%d", status), exit_status_meanings[status]);
    }
    return nullptr;
}

const struct command manual_commands[] = {
    {"manual", "Print the manual page", "manual | man -l -", .run = print_manual},
    {},
};

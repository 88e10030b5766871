/* What the command line says of itself. */
#pragma once

#include "cli/cli.h"
#include "cli/command.h"

#include <stdio.h>

enum exit_status {
    STATUS_DONE,
    STATUS_FAILED,
    STATUS_MISUSED,
    STATUS_NOT_FOUND,
    STATUS_REFUSED,
    STATUS_NOT_ALLOWED,
    STATUS_UNAVAILABLE,
    STATUS_UNKNOWN,
    STATUSES,
};

extern const char *const exit_status_meanings[STATUSES];

void help_print_all(struct cli *cli, FILE *out);

/* Lists the commands that begin with this word. Returns false if there is none. */
bool help_print_noun(struct arena *arena, const char *noun, FILE *out);

/* What follows the options in a command's help. */
const char *help_epilogue(struct arena *arena, const struct command *command);

/* "--size=N", and its help with its default. */
const char *help_flag_form(struct arena *arena, const struct flag *flag);
const char *help_flag_text(struct arena *arena, const struct flag *flag);

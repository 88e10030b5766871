/* A command, with what was given for each of its parameters. */
#pragma once

#include "cli/cli.h"
#include "cli/command.h"

struct invocation {
    struct cli *cli;
    struct arena *arena;
    const struct command *command;
    const struct parameter *parameters;
    char ***arguments; /* For each parameter: null, or its texts and then null. */

    const Rankfeed__V1__Board *board; /* After invocation_find_board. */
    bool misused;
};

/* With no argument but the defaults. */
struct invocation *invocation_new(struct cli *cli, struct arena *arena,
                                  const struct command *command);

/* Takes the arguments from `argv`, which begins with the command's name. `more` may be null. */
const struct error *invocation_parse(struct invocation *invocation, char **argv,
                                     const struct flag *more);

/* Returns false if the command has no such parameter. */
bool invocation_set(struct invocation *invocation, const char *name, const char *text);

/* All that were given, then null. */
char *const *arguments(const struct invocation *invocation, const char *name);

/* The last of them, or null. A switch that is on has one. */
const char *argument(const struct invocation *invocation, const char *name);

/* Reads the argument of the flag's name into its target, if there is one. */
const struct error *argument_read(struct invocation *invocation, struct flag flag);

/* Reads `text`, which was given as `source`, as a time in the invocation's zone. */
const struct error *invocation_read_time(struct invocation *invocation, const char *source,
                                         const char *text, int64_t *ms);

/* An error in the command itself. */
[[gnu::format(printf, 2, 3), gnu::returns_nonnull]]
const struct error *invocation_misuse(struct invocation *invocation, const char *format, ...);

/* Does nothing if the command names no board, or it has been found. */
const struct error *invocation_find_board(struct invocation *invocation);

/* That of --time-zone, or of the board if it has been found, or the local one. */
GTimeZone *invocation_zone(const struct invocation *invocation);
const char *invocation_zone_name(const struct invocation *invocation);

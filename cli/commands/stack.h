/* A private Redis and the three services, as children of this process. */
#pragma once

#include "cli/cli.h"

struct stack;

/* Starts them at the command line's addresses, and returns once all are serving. They stop when
 * the command ends, or if this process dies. */
const struct error *stack_start(struct cli *cli, const char *data_directory, struct stack **stack);

/* A loopback port that was free a moment ago. */
int stack_free_port();

/* The steps of a command. See command.h. */
#pragma once

#include "cli/invocation.h"

/* All of them. */
const struct error *run_command(struct invocation *invocation);

/* Up to the reply, with its scores in the board's decimals. It lasts as long as the invocation. */
const struct error *run_ask(struct invocation *invocation, json_t **reply);

/* The command's columns of a reply, and its sentence: what is shown without a hook. */
void run_show(struct invocation *invocation, json_t *reply, GString *out);

/* As JSON if that was asked for. */
void run_print(struct invocation *invocation, json_t *reply);

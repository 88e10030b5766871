/* From arguments to a request, by the types of its fields. */
#pragma once

#include "cli/invocation.h"

/* How the parameter appears in help. It has no target yet, and for a switch no placeholder. */
struct flag request_flag(struct arena *arena, const struct command *command,
                         const struct parameter *parameter);

/* `request` is the address of a pointer to the command's type of request. */
const struct error *request_build(struct invocation *invocation, void *request);

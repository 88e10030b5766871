/* What the commands that list entries share. */
#pragma once

#include "cli/invocation.h"

/* Those of every read of a board. */
#define READ_FLAGS                                                                                 \
    AT_FLAG, FLAG("final", "require_final", "Fail unless the period is final"),                    \
        FLAG("min-version", "min_version", "Fail unless the snapshot is at least this new")

/* A reply's `entries`, then its `view`. */
void entries_show(struct invocation *invocation, json_t *reply, GString *out);

/* A line on the state that a reply was read from. */
void view_show(struct invocation *invocation, json_t *reply, GString *out);

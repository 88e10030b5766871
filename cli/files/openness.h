/* Which times a board takes scores for, so that an import can know before it writes. */
#pragma once

#include "cli/invocation.h"

struct openness;

/* Of the invocation's board, which has been found. */
const struct error *openness_learn(struct invocation *invocation, struct openness **openness);

/* Null, or the rest of a sentence that says why a score for this time would be refused. */
const char *openness_fault(struct openness *openness, int64_t ms);

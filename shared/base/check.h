/* Checks on callers' arguments. Each error names `field`. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* Why this is not an id, as the rest of a sentence ("is empty"), or null if it is one. */
const char *check_id_fault(struct bytes id);

const struct error *check_id(struct arena *arena, const char *field, const char *id);

/* Also accepts "", which is an unset field. */
const struct error *check_optional_id(struct arena *arena, const char *field, const char *id);

const struct error *check_ids(struct arena *arena, const char *field, char *const *ids,
                              size_t count, size_t limit);

const struct error *check_count(struct arena *arena, const char *field, size_t count, size_t limit);

/* 0 picks `usual`, and more than `limit` is clamped to it. */
const struct error *check_page_size(struct arena *arena, int32_t asked, size_t usual, size_t limit,
                                    size_t *size);

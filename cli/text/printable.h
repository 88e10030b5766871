#pragma once

#include "base/bytes.h"

/* Users' bytes as one line of text, with nothing in it that a terminal would act on. */
const char *printable(struct arena *arena, struct bytes text);

/* The same in quotation marks, and cut short if it is long. */
const char *printable_quote(struct arena *arena, struct bytes text);

/* Escapes such characters in a piece of valid JSON, which then means the same. */
void printable_append_json(GString *out, struct bytes json);

/* Command-line flags from tables. Each has a variable: --key-prefix is RANKFEED_KEY_PREFIX. The
 * flag wins over the variable, and the variable over the default. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* Set one of `text`, `number`, `duration_ms`, `choice` and `on`. A row without a name ends a
 * table. */
struct flag {
    const char *name;
    const char *placeholder;
    const char *fallback; /* The default, as it would be typed. NULL leaves the target alone. */
    const char *help;

    const char **text;
    int64_t *number;
    int64_t *duration_ms; /* Typed as 250ms, 10s, 5m, 2h or 30d. */
    int *choice;          /* An index into `choices`, which ends with NULL. */
    bool *on;

    int64_t min, max; /* Of a number or a duration. */
    const char *const *choices;
};

struct usage {
    const char *operands; /* As help shows them: "BOARD FILE". */
    size_t operand_count;
    const char *summary;
};

/* Fills the targets of `tables`, which ends with NULL, and `operands`. `argv` starts with the
 * program's name. On --help it prints and exits. */
const struct error *flags_parse(struct arena *arena, char **argv, const struct usage *usage,
                                const struct flag *const *tables, char ***operands);

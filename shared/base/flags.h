/* Command-line flags from tables. Each has a variable: --key-prefix is RANKFEED_KEY_PREFIX. The
 * flag wins over the variable, and the variable over the default. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Set one of `text`, `texts`, `number`, `duration_ms`, `choice` and `on`. A row without a name ends
 * a table. */
struct flag {
    const char *name;
    const char *placeholder;
    const char *fallback; /* The default, as it would be typed. Null leaves the target alone. */
    const char *help;

    const char **text;
    char ***texts; /* Each time that it is given, then null. */
    int64_t *number;
    int64_t *duration_ms; /* Typed as 250ms, 10s, 5m, 2h or 30d. */
    int *choice;          /* An index into `choices`, which ends with null. */
    bool *on;

    int64_t min, max; /* Of a number or a duration. */
    const char *const *choices;
    bool hidden; /* From --help. */
};

struct usage {
    const char *operands; /* As help shows them: "BOARD FILE". */
    size_t operand_count;
    const char *summary;
    size_t optional_operands;
    const char *epilogue; /* May be null. */
};

/* Sets the flag's target as if `text` had been given for it. */
const struct error *flag_assign(struct arena *arena, const struct flag *flag, const char *text);

/* In the largest unit that is exact. */
const char *flags_format_duration(struct arena *arena, int64_t ms);

/* Fills the targets of `tables`, which ends with null, and `operands`. `argv` starts with the
 * program's name. On --help it prints and exits. */
const struct error *flags_parse(struct arena *arena, char **argv, const struct usage *usage,
                                const struct flag *const *tables, char ***operands);

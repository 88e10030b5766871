#pragma once

#include <stdint.h>

/* What a text says when it is read in one of two ways: with a decimal point or comma, or with the
 * day or the month first. */
struct reading {
    int64_t value;
    int64_t zone_ms;   /* What the time zone took off a time that has no offset. */
    const char *fault; /* Null, or the rest of a sentence that says what is wrong with the text. */
    bool misspelt;     /* The fault is in its form, and not in its value. */
    bool depends;      /* The other way may give something else. */
};

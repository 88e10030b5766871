#include "cli/decimal.h"

#include <glib.h>
#include <inttypes.h>

/* Counts downward, because int64 reaches one further below zero than above. */
static bool push_digit(int64_t *negated, int digit) {
    return !__builtin_mul_overflow(*negated, 10, negated) &&
           !__builtin_sub_overflow(*negated, digit, negated);
}

const char *decimal_parse(struct bytes text, int decimals, int64_t *score) {
    static const char not_a_number[] = "is not a plain number such as 1234 or -12.5";
    bool negative = text.size > 0 && text.data[0] == '-';
    size_t start = negative || (text.size > 0 && text.data[0] == '+');
    bool in_fraction = false;
    bool has_digit = false;
    bool fits = true;
    bool exact = true;
    int64_t negated = 0;
    for (size_t i = start; i < text.size; i++) {
        if (text.data[i] == '.' && !in_fraction) {
            in_fraction = true;
            continue;
        }
        if (!g_ascii_isdigit(text.data[i])) {
            return not_a_number;
        }
        has_digit = true;
        if (in_fraction && decimals == 0) {
            exact &= text.data[i] == '0';
        } else {
            fits &= push_digit(&negated, text.data[i] - '0');
            decimals -= in_fraction;
        }
    }
    for (; decimals > 0; decimals--) {
        fits &= push_digit(&negated, 0);
    }
    if (!has_digit) {
        return text.size == 0 ? "is empty" : not_a_number;
    }
    if (!exact) {
        return "has more decimals than the board";
    }
    if (!fits || (!negative && negated == INT64_MIN)) {
        return "is outside the range of scores";
    }
    *score = negative ? negated : -negated;
    return NULL;
}

const char *decimal_format(struct arena *arena, int64_t score, int decimals) {
    uint64_t magnitude = score < 0 ? -(uint64_t)score : (uint64_t)score;
    const char *digits = arena_printf(arena, "%0*" PRIu64, decimals + 1, magnitude);
    int whole = (int)strlen(digits) - decimals;
    return arena_printf(arena, "%s%.*s%s%s", score < 0 ? "-" : "", whole, digits,
                        decimals ? "." : "", digits + whole);
}

#include "cli/text/decimal.h"

#include <stdckdint.h>

struct digits {
    int64_t negated; /* Because int64 reaches one further below zero than above. */
    bool overflowed;
};

static void push_digit(struct digits *digits, char digit) {
    digits->overflowed |= ckd_mul(&digits->negated, digits->negated, 10) ||
                          ckd_sub(&digits->negated, digits->negated, digit - '0');
}

static bool take(struct bytes *text, struct bytes start) {
    bool taken = text->size >= start.size && memcmp(text->data, start.data, start.size) == 0;
    *text = bytes_after(*text, taken ? start.size : 0);
    return taken;
}

static bool has_digit_next(struct bytes text) {
    return text.size > 0 && g_ascii_isdigit(text.data[0]);
}

static size_t take_digits(struct bytes *text, struct digits *digits) {
    size_t count = 0;
    for (; has_digit_next(*text); *text = bytes_after(*text, 1), count++) {
        push_digit(digits, text->data[0]);
    }
    return count;
}

static bool take_separator(struct bytes *text, enum decimal_mark mark) {
    return text->size > 0 &&
           (take(text, mark == MARK_POINT ? BYTES(",") : BYTES(".")) || take(text, BYTES(" ")) ||
            take(text, BYTES("'")) || take(text, BYTES("\u2019")) || take(text, BYTES("\u00a0")) ||
            take(text, BYTES("\u202f")) || take(text, BYTES("\u2009")));
}

/* Groups are of three digits, or in India of two before the last. Returns whether they are. */
static bool take_groups(struct bytes *text, enum decimal_mark mark, struct digits *digits) {
    size_t first = take_digits(text, digits);
    bool may_group = first >= 1 && first <= 3 && digits->negated != 0;
    size_t last = 3;
    while (take_separator(text, mark)) {
        last = take_digits(text, digits);
        if (!may_group || last < 2 || last > 3) {
            return false;
        }
    }
    return last == 3;
}

static const char *spelling_fault(struct bytes whole, struct bytes rest, enum decimal_mark mark) {
    if (whole.size == 0) {
        return "is empty";
    }
    if (rest.size > 1 && rest.size < whole.size && g_ascii_tolower(rest.data[0]) == 'e') {
        return "is in scientific notation, which may have lost digits; save it in full";
    }
    return mark == MARK_POINT ? "is not a number such as 1234, -12.5 or 1,234.5"
                              : "is not a number such as 1234, -12,5 or 1.234,5";
}

struct reading decimal_read(struct bytes text, int decimals, enum decimal_mark mark) {
    struct reading reading = {.depends = memchr(text.data, '.', text.size) ||
                                         memchr(text.data, ',', text.size)};
    struct bytes rest = text;
    bool negative = take(&rest, BYTES("-")) || take(&rest, BYTES("\u2212"));
    (void)(negative || take(&rest, BYTES("+")));
    struct digits digits = {};
    bool has_digit = has_digit_next(rest);
    bool grouped_well = take_groups(&rest, mark, &digits);
    bool exact = true;
    if (take(&rest, mark == MARK_POINT ? BYTES(".") : BYTES(","))) {
        has_digit |= has_digit_next(rest);
        for (; has_digit_next(rest); rest = bytes_after(rest, 1), decimals--) {
            if (decimals > 0) {
                push_digit(&digits, rest.data[0]);
            }
            exact &= decimals > 0 || rest.data[0] == '0';
        }
    }
    for (; decimals > 0; decimals--) {
        push_digit(&digits, '0');
    }
    reading.misspelt = !has_digit || !grouped_well || rest.size > 0;
    if (reading.misspelt) {
        reading.fault = spelling_fault(text, rest, mark);
    } else if (!exact) {
        reading.fault = "has more decimals than the board";
    } else if (digits.overflowed || (!negative && digits.negated == INT64_MIN)) {
        reading.fault = "is outside the range of scores";
    } else {
        reading.value = negative ? digits.negated : -digits.negated;
    }
    return reading;
}

struct bytes decimal_put(char *out, int64_t score, int decimals) {
    uint64_t magnitude = score < 0 ? -(uint64_t)score : (uint64_t)score;
    char *end = out + DECIMAL_MOST_BYTES;
    char *start = end;
    for (int place = 0; magnitude > 0 || place <= decimals; place++, magnitude /= 10) {
        if (place == decimals && place > 0) {
            *--start = '.';
        }
        *--start = (char)('0' + magnitude % 10);
    }
    if (score < 0) {
        *--start = '-';
    }
    return (struct bytes){start, (size_t)(end - start)};
}

const char *decimal_format(struct arena *arena, int64_t score, int decimals) {
    char buffer[DECIMAL_MOST_BYTES];
    return bytes_copy(arena, decimal_put(buffer, score, decimals)).data;
}

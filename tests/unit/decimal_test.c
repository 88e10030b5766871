#include "cli/text/decimal.h"
#include "suites.h"

#include <glib.h>

struct example {
    const char *text;
    int decimals;
    int64_t score;
};

static bool parses_with(struct example example, enum decimal_mark mark) {
    struct reading read = decimal_read(bytes_of(example.text), example.decimals, mark);
    return !read.fault && read.value == example.score;
}

static bool parses(struct example example) {
    return parses_with(example, MARK_POINT);
}

static void scores_round_trip() {
    const struct example examples[] = {
        {"395.5", 1, 3955},
        {"-0.05", 2, -5},
        {"0.000", 3, 0},
        {"9223372036854775807", 0, INT64_MAX},
        {"-9223372036.854775808", 9, INT64_MIN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        CU_ASSERT(parses(examples[i]));
        CU_ASSERT_STRING_EQUAL(
            decimal_format(test_arena(), examples[i].score, examples[i].decimals),
            examples[i].text);
    }
}

static void other_exact_spellings_are_read() {
    CU_ASSERT(parses((struct example){"25", 1, 250}));
    CU_ASSERT(parses((struct example){"+007.500", 1, 75}));
    CU_ASSERT(parses((struct example){".5", 1, 5}));
    CU_ASSERT(parses((struct example){"\u22121,234,567.5", 1, -12'345'675}));
    CU_ASSERT(parses((struct example){"12,34,567", 0, 1'234'567}));
    CU_ASSERT(parses((struct example){"1'234", 0, 1234}));
    CU_ASSERT(parses_with((struct example){"1.234,5", 1, 12345}, MARK_COMMA));
    CU_ASSERT(parses_with((struct example){"1\u202f234,50", 1, 12345}, MARK_COMMA));
}

static void nothing_is_rounded_or_guessed() {
    const char *texts[] = {"",
                           "-",
                           ".",
                           "1.25",
                           "1,5",
                           "1e3",
                           "1.2.3",
                           "1 00",
                           "0,123",
                           "1234,567",
                           "1,",
                           "--1",
                           "922337203685477580.8"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        CU_ASSERT_PTR_NOT_NULL(decimal_read(bytes_of(texts[i]), 1, MARK_POINT).fault);
    }
}

const struct test decimal_tests[] = {
    TEST(scores_round_trip),
    TEST(other_exact_spellings_are_read),
    TEST(nothing_is_rounded_or_guessed),
    {},
};

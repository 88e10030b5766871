#include "cli/files/formula.h"
#include "suites.h"

static void every_short_text_is_made_safe_and_comes_back() {
    static const char letters[] = "=a' ;\t\n\"";
    enum { LENGTH = 5, BITS = 3 };
    g_autoptr(GRegex) formula = g_regex_new("(^|[;\\t\\n])[ \"]*=", 0, 0, nullptr);
    g_autoptr(GString) escaped = g_string_new(nullptr);
    size_t faults = 0;
    for (unsigned code = 0; code < 1U << LENGTH * BITS; code++) {
        char text[LENGTH + 1] = {};
        for (unsigned i = 0; i < LENGTH; i++) {
            text[i] = letters[code >> i * BITS & ((1U << BITS) - 1)];
        }
        formula_escape(g_string_truncate(escaped, 0), bytes_of(text));
        faults += (size_t)g_regex_match(formula, escaped->str, 0, nullptr);
        faults += !bytes_equal(formula_unescape(bytes_of(escaped->str)), bytes_of(text));
    }
    CU_ASSERT_EQUAL(faults, 0);
}

const struct test formula_tests[] = {
    TEST(every_short_text_is_made_safe_and_comes_back),
    {},
};

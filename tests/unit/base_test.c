#include "base/check.h"
#include "base/flags.h"
#include "suites.h"

#include <glib.h>

static void ordinary_ids_pass() {
    const char *ids[] = {"a:b", "{x}", "*", "민수", " ", "\xc2\xa0"};
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        CU_ASSERT_PTR_NULL(check_id_fault(bytes_of(ids[i])));
    }
    CU_ASSERT_PTR_NULL(check_id_fault(bytes_of(arena_printf(test_arena(), "%128s", ""))));
}

static void bad_ids_are_refused() {
    const struct bytes ids[] = {
        BYTES(""),         BYTES("a\0b"),         BYTES("a\n"),
        BYTES("\x7f"),     BYTES("\xc2\x85"),     BYTES("\xff"),
        BYTES("\xeb\xaf"), BYTES("\xed\xa0\x80"), bytes_of(arena_printf(test_arena(), "%129s", "")),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        CU_ASSERT_PTR_NOT_NULL(check_id_fault(ids[i]));
    }
}

static void append_letter(void *letter) {
    GString **log = letter;
    g_string_append_c(log[0], log[1] ? 'b' : 'a');
}

static void deferred_calls_run_newest_first() {
    g_autoptr(GString) log = g_string_new(nullptr);
    GString *first[] = {log, nullptr};
    GString *second[] = {log, log};
    struct arena *arena = arena_new();
    arena_defer(arena, append_letter, first);
    arena_defer(arena, append_letter, second);
    arena_free(arena);
    CU_ASSERT_STRING_EQUAL(log->str, "ba");
}

static void decimals_cover_all_of_uint64() {
    CU_ASSERT_STRING_EQUAL(bytes_decimal(test_arena(), 0).data, "0");
    CU_ASSERT_STRING_EQUAL(bytes_decimal(test_arena(), 10).data, "10");
    CU_ASSERT_STRING_EQUAL(bytes_decimal(test_arena(), UINT64_MAX).data, "18446744073709551615");
}

static int64_t wait_from(char *argument, const char *variable) {
    int64_t wait_ms = 0;
    const struct flag flags[] = {
        {"unit-wait", "TIME", "2s", "", .duration_ms = &wait_ms, .min = 1, .max = 3'600'000}, {}};
    g_setenv("RANKFEED_UNIT_WAIT", variable, TRUE);
    char **operands = nullptr;
    const struct error *error =
        flags_parse(test_arena(), (char *[]){"test", argument, nullptr}, &(struct usage){},
                    (const struct flag *[]){flags, nullptr}, &operands);
    return error ? -1 : wait_ms;
}

static void a_flag_beats_its_variable_which_beats_the_default() {
    CU_ASSERT_EQUAL(wait_from(nullptr, ""), 2000);
    CU_ASSERT_EQUAL(wait_from(nullptr, "3m"), 180'000);
    CU_ASSERT_EQUAL(wait_from("--unit-wait=250ms", "3m"), 250);
}

static void bad_flags_are_refused() {
    CU_ASSERT_EQUAL(wait_from("--unit-wait=5", ""), -1);
    CU_ASSERT_EQUAL(wait_from("--unit-wait=2h", ""), -1);
    CU_ASSERT_EQUAL(wait_from(nullptr, "9223372036854775807d"), -1);
    CU_ASSERT_EQUAL(wait_from("--other", ""), -1);
    CU_ASSERT_EQUAL(wait_from("operand", ""), -1);
}

const struct test base_tests[] = {
    TEST(ordinary_ids_pass),
    TEST(bad_ids_are_refused),
    TEST(deferred_calls_run_newest_first),
    TEST(decimals_cover_all_of_uint64),
    TEST(a_flag_beats_its_variable_which_beats_the_default),
    TEST(bad_flags_are_refused),
    {},
};

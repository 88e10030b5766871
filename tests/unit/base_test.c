#include "base/check.h"
#include "base/flags.h"
#include "suites.h"

#include <glib.h>

static void ordinary_ids_pass(void) {
    const char *ids[] = {"a:b", "{x}", "*", "민수", " ", "\xc2\xa0"};
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        CU_ASSERT_PTR_NULL(check_id_fault(bytes_of(ids[i])));
    }
    CU_ASSERT_PTR_NULL(check_id_fault(bytes_of(arena_printf(test_arena(), "%128s", ""))));
}

static void bad_ids_are_refused(void) {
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

static void deferred_calls_run_newest_first(void) {
    g_autoptr(GString) log = g_string_new(NULL);
    GString *first[] = {log, NULL};
    GString *second[] = {log, log};
    struct arena *arena = arena_new();
    arena_defer(arena, append_letter, first);
    arena_defer(arena, append_letter, second);
    arena_free(arena);
    CU_ASSERT_STRING_EQUAL(log->str, "ba");
}

static void decimals_cover_all_of_uint64(void) {
    CU_ASSERT_STRING_EQUAL(bytes_decimal(test_arena(), 0).data, "0");
    CU_ASSERT_STRING_EQUAL(bytes_decimal(test_arena(), 10).data, "10");
    CU_ASSERT_STRING_EQUAL(bytes_decimal(test_arena(), UINT64_MAX).data, "18446744073709551615");
}

static int64_t wait_from(char *argument, const char *variable) {
    int64_t wait_ms = 0;
    const struct flag flags[] = {
        {"unit-wait", "TIME", "2s", "", .duration_ms = &wait_ms, .min = 1, .max = 3600000}, {0}};
    g_setenv("RANKFEED_UNIT_WAIT", variable, TRUE);
    char **operands = NULL;
    const struct error *error =
        flags_parse(test_arena(), (char *[]){"test", argument, NULL}, &(struct usage){0},
                    (const struct flag *[]){flags, NULL}, &operands);
    return error ? -1 : wait_ms;
}

static void a_flag_beats_its_variable_which_beats_the_default(void) {
    CU_ASSERT_EQUAL(wait_from(NULL, ""), 2000);
    CU_ASSERT_EQUAL(wait_from(NULL, "3m"), 180000);
    CU_ASSERT_EQUAL(wait_from("--unit-wait=250ms", "3m"), 250);
}

static void bad_flags_are_refused(void) {
    CU_ASSERT_EQUAL(wait_from("--unit-wait=5", ""), -1);
    CU_ASSERT_EQUAL(wait_from("--unit-wait=2h", ""), -1);
    CU_ASSERT_EQUAL(wait_from(NULL, "9223372036854775807d"), -1);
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
    {0},
};

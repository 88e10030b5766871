#include "cli/text/date.h"
#include "rank/period.h"
#include "suites.h"

/* A Saturday in Berlin, the day before the clocks go forward. */
constexpr int64_t NOW_MS = 1'774'699'200'000;

static const char *typed(const char *text) {
    struct reading read = date_read_typed(text, zone_named("Europe/Berlin"), NOW_MS);
    return read.fault ? read.fault
                      : date_put(arena_alloc(test_arena(), DATE_MOST_BYTES), read.value).data;
}

static void spellings_of_one_day_agree() {
    const char *texts[] = {"2026-03-14",          "2026/3/14",      "2026. 3. 14.",
                           "2026년 3월 14일",     "20260314",       "14.03.2026",
                           "14/03/2026",          "3/14/2026",      "14 Mar 2026",
                           "14-MAR-2026",         "March 14, 2026", "Saturday, March 14, 2026",
                           "2026-03-14 12:00 AM", "1773442800",     "1773442800000"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        CU_ASSERT_STRING_EQUAL(typed(texts[i]), "2026-03-13T23:00:00Z");
    }
}

static void times_are_in_the_zone_unless_they_have_an_offset() {
    const char *examples[][2] = {
        {"2026-07-01 18:00", "2026-07-01T16:00:00Z"},
        {"2026-07-01 6pm", "2026-07-01T16:00:00Z"},
        {"2026-07-01 오후 6:00:00", "2026-07-01T16:00:00Z"},
        {"2026-07-01T18:00:00.2509+09:00", "2026-07-01T09:00:00.250Z"},
        {"Wed, 01 Jul 2026 18:00:00 GMT", "2026-07-01T18:00:00Z"},
        {"1969-12-31T23:59:59.999Z", "1969-12-31T23:59:59.999Z"},
        {"2026-07", "2026-06-30T22:00:00Z"},
        {"2026", "2025-12-31T23:00:00Z"},
        {"now", "2026-03-28T12:00:00Z"},
        {"Yesterday 18:00", "2026-03-27T17:00:00Z"},
        {"3 days ago", "2026-03-25T12:00:00Z"},
        {"in 1 day", "2026-03-29T11:00:00Z"},
        {"in 24h", "2026-03-29T12:00:00Z"},
        {"last month", "2026-02-28T12:00:00Z"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        CU_ASSERT_STRING_EQUAL(typed(examples[i][0]), examples[i][1]);
    }
}

static void nothing_is_guessed() {
    const char *examples[][2] = {
        {"01/02/2026", "day or the month"},
        {"2026-02-30", "no day"},
        {"2026-03-29 02:30", "skipped"},
        {"2026-10-25 02:30", "came twice"},
        {"14/03/26", "not a time"},
        {"46095", "spreadsheet"},
        {"2026-03-14 18:00 KST", "not a time"},
        {"2026-03-14 18", "not a time"},
        {"3 days", "not a time"},
        {"monday", "not a time"},
        {"202603011800", "date or Unix time"},
        {"", "empty"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        CU_ASSERT_PTR_NOT_NULL(strstr(typed(examples[i][0]), examples[i][1]));
    }
}

const struct test date_tests[] = {
    TEST(spellings_of_one_day_agree),
    TEST(times_are_in_the_zone_unless_they_have_an_offset),
    TEST(nothing_is_guessed),
    {},
};

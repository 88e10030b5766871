/* Each file of tests ends with one suite, which main.c lists. */
#pragma once

#include "base/arena.h"

#include <CUnit/CUnit.h>

struct test {
    const char *name;
    void (*run)();
};

#define TEST(function) {#function, function}

/* The running test's memory. Each test runs in a fiber. */
struct arena *test_arena();

/* Each ends with a row that has no name. */
extern const struct test base_tests[];
extern const struct test loop_tests[];
extern const struct test rpc_tests[];
extern const struct test admission_tests[];
extern const struct test parser_tests[];
extern const struct test rank_tests[];
extern const struct test snapshot_tests[];
extern const struct test delta_tests[];
extern const struct test cadence_tests[];
extern const struct test lanes_tests[];
extern const struct test inbox_tests[];
extern const struct test progress_tests[];
extern const struct test decimal_tests[];
extern const struct test date_tests[];
extern const struct test formula_tests[];

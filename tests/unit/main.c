#include "loop/loop.h"
#include "suites.h"

#include <CUnit/Basic.h>
#include <glib.h>
#include <stdlib.h>

static struct arena *arena;

struct arena *test_arena() {
    return arena;
}

static void set_up() {
    arena = arena_new();
}

static void tear_down() {
    arena_free(arena);
}

static int run_all(void *) {
    const struct {
        const char *name;
        const struct test *tests;
    } suites[] = {
        {"base", base_tests},           {"loop", loop_tests},     {"rpc", rpc_tests},
        {"admission", admission_tests}, {"parser", parser_tests}, {"rank", rank_tests},
        {"snapshot", snapshot_tests},   {"delta", delta_tests},   {"cadence", cadence_tests},
        {"lanes", lanes_tests},         {"inbox", inbox_tests},   {"progress", progress_tests},
        {"decimal", decimal_tests},     {"date", date_tests},     {"formula", formula_tests},
    };
    CU_initialize_registry();
    for (size_t i = 0; i < G_N_ELEMENTS(suites); i++) {
        CU_pSuite suite = CU_add_suite_with_setup_and_teardown(suites[i].name, nullptr, nullptr,
                                                               set_up, tear_down);
        for (const struct test *test = suites[i].tests; test->name; test++) {
            CU_add_test(suite, test->name, test->run);
        }
    }
    CU_basic_set_mode(CU_BRM_NORMAL);
    /* Its result says only whether CUnit itself worked. */
    bool passed = CU_basic_run_tests() == CUE_SUCCESS && CU_get_number_of_failures() == 0;
    CU_cleanup_registry();
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main() {
    return loop_run(run_all, nullptr);
}

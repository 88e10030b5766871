/* Stands in for libFuzzer in any other build: it runs each file that it is given, once. */
#include "fuzz.h"

#include <stdlib.h>
#include <unistd.h>

#pragma weak LLVMFuzzerInitialize

int main(int argc, char **argv) {
    if (LLVMFuzzerInitialize) {
        LLVMFuzzerInitialize(&argc, &argv);
    }
    for (int i = 1; i < argc; i++) {
        g_autofree char *text = nullptr;
        gsize size = 0;
        g_assert_true(g_file_get_contents(argv[i], &text, &size, nullptr));
        g_autofree uint8_t *exact = g_memdup2(text, size);
        LLVMFuzzerTestOneInput(exact, size);
    }
    /* A server may still be running on its thread. */
    _exit(EXIT_SUCCESS);
}

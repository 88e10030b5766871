/* What libFuzzer calls. */
#pragma once

#include "base/bytes.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Each target has one. `input` has no byte to spare after it, and may be cut up. */
void fuzz(struct arena *arena, struct bytes input);

static inline size_t take_byte(struct bytes *input) {
    size_t byte = input->size ? (uint8_t)input->data[0] : 0;
    *input = bytes_after(*input, input->size > 0);
    return byte;
}

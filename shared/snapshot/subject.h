/* Names one period of one board, between the services and on the agenda. */
#pragma once

#include "base/bytes.h"

/* As a period: the board itself, whose definition has changed or whose next period is due. */
constexpr int64_t WHOLE_BOARD = INT64_MIN;

struct subject {
    uint64_t incarnation;
    int64_t period; /* A label (rank/period.h). */
    const char *board_id;
};

/* Whether a period of the years 1 to 9999 could have it. */
static inline bool subject_is_label(int64_t number) {
    return number > -(INT64_C(1) << 36) && number < INT64_C(1) << 38;
}

/* incarnation:8  period:8  board id, and then a NUL that is not counted. */
struct bytes subject_encode(struct arena *arena, struct subject subject);

/* The id is copied into the arena. */
bool subject_decode(struct arena *arena, struct bytes encoded, struct subject *subject);

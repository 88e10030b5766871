#include "snapshot/subject.h"

#include "base/check.h"

enum {
    NUMBER_SIZE = 8,
    NUMBERS_SIZE = 2 * NUMBER_SIZE,
};

struct bytes subject_encode(struct arena *arena, struct subject subject) {
    char numbers[NUMBERS_SIZE];
    bytes_put_number(numbers, subject.incarnation, NUMBER_SIZE);
    bytes_put_number(numbers + NUMBER_SIZE, (uint64_t)subject.period, NUMBER_SIZE);
    return bytes_join(arena, BYTES_LIST({numbers, sizeof numbers}, bytes_of(subject.board_id)));
}

bool subject_decode(struct arena *arena, struct bytes encoded, struct subject *subject) {
    if (encoded.size < NUMBERS_SIZE || check_id_fault(bytes_after(encoded, NUMBERS_SIZE))) {
        return false;
    }
    subject->incarnation = bytes_get_number(encoded.data, NUMBER_SIZE);
    subject->period = (int64_t)bytes_get_number(encoded.data + NUMBER_SIZE, NUMBER_SIZE);
    subject->board_id = bytes_copy(arena, bytes_after(encoded, NUMBERS_SIZE)).data;
    return subject->period == WHOLE_BOARD || subject_is_label(subject->period);
}

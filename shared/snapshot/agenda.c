#include "snapshot/agenda.h"

#include "mark.lua.h"

struct bytes agenda_entry(struct arena *arena, struct subject subject, enum mark mark) {
    return bytes_join(arena,
                      BYTES_LIST(bytes_of_number(arena, mark, 1), subject_encode(arena, subject)));
}

const struct error *agenda_mark(struct redis *redis, struct arena *arena, struct subject subject,
                                enum mark mark) {
    return redis_wait(redis_eval(redis, arena, &mark_lua, BYTES_LIST(AGENDA_KEY),
                                 BYTES_LIST(agenda_entry(arena, subject, mark))),
                      nullptr);
}

struct bytes agenda_finals_key(struct arena *arena, uint64_t incarnation) {
    return bytes_join(arena,
                      BYTES_LIST(BYTES("{boards}final:"), bytes_decimal(arena, incarnation)));
}

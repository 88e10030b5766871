#include "snapshot/agenda.h"

#include "mark.lua.h"

struct bytes agenda_entry(struct arena *arena, struct bytes board_id, enum mark mark) {
    return bytes_join(arena, BYTES_LIST(bytes_of_number(arena, mark, 1), board_id));
}

const struct error *agenda_mark(struct redis *redis, struct arena *arena, struct bytes board_id,
                                enum mark mark) {
    return redis_wait(redis_eval(redis, arena, &mark_lua, BYTES_LIST(AGENDA_KEY),
                                 BYTES_LIST(agenda_entry(arena, board_id, mark))),
                      NULL);
}

#include "scheduler/orders.h"

#include "base/clock.h"
#include "loop/fiber.h"
#include "snapshot/agenda.h"

#include "ask.lua.h"
#include "fail.lua.h"

enum {
    FIRST_PAUSE_MS = 4,
    LONGEST_PAUSE_MS = 40,
};

enum field {
    FIELD_CURSOR,
    FIELD_WITNESS,
    FIELD_ASKED,
    FIELD_FULL,
    FIELD_SERVED,
    FIELD_FAILED,
    FIELD_DAMAGED,
    FIELD_CROWDED,
    FIELD_ERROR,
    FIELD_REASON,
    FIELD_ERROR_TIME,
};

static uint64_t base_id_in(const struct reply *field) {
    return field->text.size ? g_ascii_strtoull(field->text.data, NULL, 10) : 0;
}

const struct error *orders_read(struct shelf shelf, struct arena *arena, struct orders *orders) {
    const struct reply *fields = NULL;
    const struct error *error = redis_wait(
        redis_read_shared(shelf.redis, arena, "HMGET", shelf_key(shelf, arena, "snapshot"),
                          BYTES_LIST(BYTES("cursor"), BYTES("witness"), BYTES("asked"),
                                     BYTES("full"), BYTES("served"), BYTES("failed"),
                                     BYTES(COMPLAINT_DAMAGED), BYTES(COMPLAINT_CROWDED),
                                     BYTES("error"), BYTES("reason"), BYTES("error_time"))),
        &fields);
    *orders = (struct orders){
        .cursor = reply_at(fields, FIELD_CURSOR)->text,
        .witness = reply_at(fields, FIELD_WITNESS)->text,
        .asked = reply_number(reply_at(fields, FIELD_ASKED)),
        .full = reply_number(reply_at(fields, FIELD_FULL)),
        .served = reply_number(reply_at(fields, FIELD_SERVED)),
        .failed = reply_number(reply_at(fields, FIELD_FAILED)),
        .damaged_base = base_id_in(reply_at(fields, FIELD_DAMAGED)),
        .crowded_base = base_id_in(reply_at(fields, FIELD_CROWDED)),
        .last_error_ms = reply_number(reply_at(fields, FIELD_ERROR_TIME)),
    };
    const char *message = reply_at(fields, FIELD_ERROR)->text.data;
    const char *reason = reply_at(fields, FIELD_REASON)->text.data;
    if (message && reason) {
        orders->last_error =
            error_new(arena, error_reason_named(reason, REASON_INTERNAL), "%s", message);
    }
    return error;
}

static const struct error *take_ticket(struct shelf shelf, struct arena *arena,
                                       struct bytes board_id, bool full, int64_t *ticket) {
    const struct reply *reply = NULL;
    const struct error *error = redis_wait(
        redis_eval(shelf.redis, arena, &ask_lua, BYTES_LIST(shelf_key(shelf, arena, "snapshot")),
                   BYTES_LIST(bytes_decimal(arena, full))),
        &reply);
    *ticket = reply->integer;
    return error ? error : agenda_mark(shelf.redis, arena, board_id, MARK_URGENT);
}

enum ticket_state {
    TICKET_WAITING,
    TICKET_SERVED,
    TICKET_LOST, /* Redis has gone back to before it. */
};

static const struct error *check_ticket(struct shelf shelf, struct arena *arena, int64_t ticket,
                                        enum ticket_state *state) {
    struct arena *scratch = arena_new();
    struct orders orders;
    const struct error *error = orders_read(shelf, scratch, &orders);
    *state = orders.asked < ticket    ? TICKET_LOST
             : orders.served < ticket ? TICKET_WAITING
                                      : TICKET_SERVED;
    if (!error && *state == TICKET_WAITING && orders.failed >= ticket) {
        error = orders.last_error;
    }
    error = error_copy(arena, error);
    arena_free(scratch);
    return error;
}

const struct error *orders_await_refresh(struct shelf shelf, struct arena *arena,
                                         struct bytes board_id, bool full,
                                         void (*asked)(void *context), void *context) {
    const struct error *error = NULL;
    int64_t ticket = 0;
    int64_t pause_ms = FIRST_PAUSE_MS;
    for (enum ticket_state state = TICKET_LOST; !error && state != TICKET_SERVED;) {
        if (state == TICKET_LOST) {
            error = take_ticket(shelf, arena, board_id, full, &ticket);
            asked(context);
        }
        error = error ? error : fiber_sleep(pause_ms);
        error = error ? error : check_ticket(shelf, arena, ticket, &state);
        pause_ms = MIN(pause_ms + FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    }
    return error;
}

void orders_record_error(struct shelf shelf, struct arena *arena, const struct error *error,
                         int64_t ticket) {
    redis_wait(
        redis_eval(shelf.redis, arena, &fail_lua, BYTES_LIST(shelf_key(shelf, arena, "snapshot")),
                   BYTES_LIST(bytes_decimal(arena, (uint64_t)ticket), bytes_of(error->message),
                              bytes_of(error_reason_name(error->reason)),
                              bytes_decimal(arena, (uint64_t)clock_wall_ms()))),
        NULL);
}

#include "scheduler/orders.h"

#include "base/clock.h"
#include "loop/fiber.h"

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
    FIELD_CLOSING,
    FIELD_DAMAGED,
    FIELD_CROWDED,
    FIELD_ERROR,
    FIELD_REASON,
    FIELD_ERROR_TIME,
};

static uint64_t base_id_in(const struct reply *field) {
    return field->text.size ? g_ascii_strtoull(field->text.data, nullptr, 10) : 0;
}

static const struct error *orders_read(struct shelf shelf, struct arena *arena,
                                       struct orders *orders) {
    const struct reply *fields = nullptr;
    const struct error *error =
        redis_wait(redis_read_shared(shelf.redis, arena, "HMGET", manifest_key(shelf, arena),
                                     BYTES_LIST(BYTES("cursor"), BYTES("witness"), BYTES("asked"),
                                                BYTES("full"), BYTES("served"), BYTES("failed"),
                                                BYTES("closing"), BYTES(COMPLAINT_DAMAGED),
                                                BYTES(COMPLAINT_CROWDED), BYTES("error"),
                                                BYTES("reason"), BYTES("error_time"))),
                   &fields);
    *orders = (struct orders){
        .cursor = reply_at(fields, FIELD_CURSOR)->text,
        .witness = reply_at(fields, FIELD_WITNESS)->text,
        .asked = reply_number(reply_at(fields, FIELD_ASKED)),
        .full = reply_number(reply_at(fields, FIELD_FULL)),
        .served = reply_number(reply_at(fields, FIELD_SERVED)),
        .failed = reply_number(reply_at(fields, FIELD_FAILED)),
        .closing = reply_at(fields, FIELD_CLOSING)->type == REPLY_STRING,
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

const struct error *situation_read(struct shelf shelf, struct arena *arena,
                                   struct situation *situation) {
    /* In this order: with a cursor that is newer than the manifest, publishing just fails. */
    const struct error *error = manifest_read(shelf, arena, &situation->published);
    return error ? error : orders_read(shelf, arena, &situation->orders);
}

struct ticket {
    struct shelf shelf;
    enum request request;
    int64_t number;
    bool served;
};

/* The manifest is read last, so that it is at least the one that served the ticket. */
static const struct error *check_ticket(struct ticket *ticket, struct arena *arena,
                                        Manifest *manifest) {
    struct orders orders;
    struct published published;
    const struct error *error = orders_read(ticket->shelf, arena, &orders);
    error = error ? error : manifest_read(ticket->shelf, arena, &published);
    if (error) {
        return error;
    }
    *manifest = published.manifest;
    ticket->served = manifest_is_final(manifest) ||
                     (ticket->request != REQUEST_FINAL && orders.served >= ticket->number);
    /* A refresh takes the place of a final when a rollup has been extended meanwhile. */
    if (!ticket->served && (orders.asked < ticket->number || orders.served >= ticket->number)) {
        return error_new(arena, REASON_BUILD_SUPERSEDED, "the request has been dropped");
    }
    return !ticket->served && orders.failed >= ticket->number ? orders.last_error : nullptr;
}

const struct error *orders_await(struct shelf shelf, struct arena *arena, struct roster *roster,
                                 enum request request, Manifest *manifest) {
    struct ticket ticket = {shelf, .request = request};
    const struct error *error = request_build(shelf, arena, request, &ticket.number);
    roster_poke(roster);
    for (int64_t pause_ms = FIRST_PAUSE_MS; !error && !ticket.served; pause_ms += FIRST_PAUSE_MS) {
        struct arena *scratch = arena_new();
        error = fiber_sleep(MIN(pause_ms, LONGEST_PAUSE_MS));
        error = error ? error : error_copy(arena, check_ticket(&ticket, scratch, manifest));
        arena_free(scratch);
    }
    return error;
}

void orders_record_error(struct shelf shelf, struct arena *arena, const struct error *error,
                         int64_t ticket) {
    redis_wait(
        redis_eval(shelf.redis, arena, &fail_lua, BYTES_LIST(manifest_key(shelf, arena)),
                   BYTES_LIST(bytes_decimal(arena, (uint64_t)ticket), bytes_of(error->message),
                              bytes_of(error_reason_name(error->reason)),
                              bytes_decimal(arena, (uint64_t)clock_wall_ms()))),
        nullptr);
}

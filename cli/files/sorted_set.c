#include "cli/files/sorted_set.h"

#include "cli/text/printable.h"
#include "redis/redis.h"

#include <math.h>

struct scan {
    struct sheet *sheet;
    struct redis *redis;
    struct bytes key;
    int decimals;
    bool rounds;
    uint64_t cursor;
};

/* A score is a double, which fits the board if it is the nearest one to some score of the board. */
static const struct error *take_member(struct scan *scan, struct arena *arena, struct bytes member,
                                       struct bytes score) {
    double exact = g_ascii_strtod(score.data, nullptr);
    const char *rounded = nullptr;
    for (int decimals = 0;
         decimals <= scan->decimals && (!rounded || g_ascii_strtod(rounded, nullptr) != exact);
         decimals++) {
        rounded = arena_printf(arena, "%.*f", decimals, exact);
    }
    struct sheet_row row = {.cells = {member, score}};
    for (size_t i = 2; i < SHEET_MOST_COLUMNS; i++) {
        row.cells[i] = BYTES("");
    }
    if (!scan->rounds && g_ascii_strtod(rounded, nullptr) != exact) {
        return sheet_cell_fault(scan->sheet, &row, 1,
                                "has more decimals than the board; --round would round it");
    }
    if (!g_utf8_validate_len(member.data, member.size, nullptr)) {
        return sheet_cell_fault(scan->sheet, &row, 0, "is not UTF-8 text");
    }
    row.cells[1] = bytes_of(rounded);
    return sheet_take(scan->sheet, nullptr, &row);
}

static const struct error *take_slice(struct scan *scan, struct arena *arena) {
    const struct reply *reply = nullptr;
    const struct error *error = redis_wait(
        redis_read(scan->redis, arena, "ZSCAN", scan->key,
                   BYTES_LIST(bytes_decimal(arena, scan->cursor), BYTES("COUNT"), BYTES("1000"))),
        &reply);
    scan->cursor = error ? 0 : g_ascii_strtoull(reply_at(reply, 0)->text.data, nullptr, 10);
    const struct reply *pairs = reply_at(reply, 1);
    for (size_t i = 0; !error && i + 1 < pairs->count; i += 2) {
        error = take_member(scan, arena, pairs->items[i].text, pairs->items[i + 1].text);
    }
    return error;
}

const struct error *sorted_set_read(struct invocation *invocation, struct sheet *sheet) {
    struct arena *arena = invocation->arena;
    const struct redis_options options = {argument(invocation, "redis"),
                                          "",
                                          invocation->cli->timeout_ms,
                                          .sentinel_password =
                                              argument(invocation, "sentinel-password"),
                                          .tls_ca = argument(invocation, "redis-tls-ca"),
                                          .tls_cert = argument(invocation, "redis-tls-cert"),
                                          .tls_key = argument(invocation, "redis-tls-key"),
                                          .foreign = true};
    struct scan scan = {sheet, .key = bytes_of(argument(invocation, "KEY")),
                        .decimals = invocation->board->decimals,
                        .rounds = argument(invocation, "round")};
    sheet->name = arena_printf(arena, "the key %s", printable_quote(arena, scan.key));
    const struct reply *type = nullptr;
    const struct error *error = redis_open(arena, &options, &scan.redis);
    error = error ? error
                  : redis_wait(redis_read(scan.redis, arena, "TYPE", scan.key, BYTES_NONE), &type);
    if (!error && !bytes_equal(type->text, BYTES("zset"))) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "%s is no sorted set in that --redis: its type is %s", sheet->name,
                         type->text.data);
    }
    for (bool more = true; !error && more; more = scan.cursor != 0) {
        struct arena *scratch = arena_new();
        error = error_copy(arena, take_slice(&scan, scratch));
        arena_free(scratch);
    }
    return error;
}

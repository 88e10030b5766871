#include "scheduler/register.h"

#include "base/limits.h"
#include "base/record.h"
#include "rpc/page_token.h"
#include "snapshot/agenda.h"
#include "snapshot/view.h"

#include <glib.h>

#include "add_final.lua.h"

#define FINALS_KEY BYTES("{boards}finals")

enum {
    VERSION_SIZE = 8,
    MOST_LOOKED_AT = 1000,
};

char *register_checksum(struct arena *arena, const Seal *seal) {
    char *text = arena_alloc(arena, 2 * sizeof seal->checksum + 1);
    for (size_t i = 0; i < sizeof seal->checksum; i++) {
        g_snprintf(text + 2 * i, 3, "%02x", seal->checksum[i]);
    }
    return text;
}

const struct error *register_add(struct redis *redis, struct arena *arena,
                                 const struct source *source, const Manifest *manifest) {
    const Seal *seal = &manifest->seal;
    Rankfeed__V1__Final final = RANKFEED__V1__FINAL__INIT;
    final.board_id = message_string(source->subject.board_id);
    final.view = view_of_manifest(arena, manifest, &source->cadence, manifest->rows);
    final.checksum = register_checksum(arena, seal);
    final.create_time = message_timestamp(arena, seal->time_ms);
    final.disqualified_count = seal->disqualified;
    final.reason = message_string(seal->reason);
    struct bytes record =
        bytes_join(arena, BYTES_LIST(bytes_of_number(arena, (uint64_t)seal->version, VERSION_SIZE),
                                     record_encode(arena, Seal_fields, seal)));
    return redis_wait(
        redis_eval(redis, arena, &add_final_lua,
                   BYTES_LIST(FINALS_KEY, agenda_finals_key(arena, source->subject.incarnation)),
                   BYTES_LIST(bytes_signed_decimal(arena, source->subject.period), record,
                              message_pack(arena, &final.base),
                              bytes_decimal(arena, LIMIT_FINALS_LISTED))),
        nullptr);
}

const struct error *register_last_seal(struct redis *redis, struct arena *arena,
                                       struct subject subject, Seal *seal) {
    const struct reply *record = nullptr;
    const struct error *error =
        redis_wait(redis_read(redis, arena, "HGET", agenda_finals_key(arena, subject.incarnation),
                              BYTES_LIST(bytes_signed_decimal(arena, subject.period))),
                   &record);
    *seal = (Seal){};
    if (record->text.size > VERSION_SIZE &&
        !record_decode(bytes_after(record->text, VERSION_SIZE), Seal_fields, seal)) {
        return error_new(arena, REASON_DAMAGED_DATA, "the record of a final is damaged");
    }
    return error;
}

static bool is_entry_id(struct arena *arena, struct bytes text) {
    return !memchr(text.data, 0, text.size) &&
           g_regex_match_simple("^\\d{1,19}-\\d{1,19}\\z", bytes_copy(arena, text).data,
                                G_REGEX_RAW, 0);
}

const struct error *register_read(struct redis *redis, struct arena *arena, const char *board_id,
                                  size_t size, struct register_page *page) {
    if (page->after.size > 0 && !is_entry_id(arena, page->after)) {
        return page_token_refusal(arena);
    }
    size_t wanted = 1 + (*board_id ? MOST_LOOKED_AT : size);
    struct bytes start =
        page->after.size ? bytes_join(arena, BYTES_LIST(BYTES("("), page->after)) : BYTES("-");
    const struct reply *entries = nullptr;
    const struct error *error = redis_wait(
        redis_read(redis, arena, "XRANGE", FINALS_KEY,
                   BYTES_LIST(start, BYTES("+"), BYTES("COUNT"), bytes_decimal(arena, wanted))),
        &entries);
    page->finals = ARENA_NEW(arena, Rankfeed__V1__Final *, size);
    size_t next = 0;
    for (; next < MIN(entries->count, wanted - 1) && page->count < size; next++) {
        const struct reply *entry = &entries->items[next];
        Rankfeed__V1__Final *final = message_unpack(arena, &rankfeed__v1__final__descriptor,
                                                    reply_at(reply_at(entry, 1), 1)->text);
        if (!final) {
            return error_new(arena, REASON_DAMAGED_DATA, "the list of finals is damaged");
        }
        page->after = reply_at(entry, 0)->text;
        page->finals[page->count] = final;
        page->count += !*board_id || strcmp(final->board_id, board_id) == 0;
    }
    page->more = next < entries->count;
    return error;
}

#include "snapshot/manifest.h"

#include "base/clock.h"
#include "base/record.h"
#include "rpc/message.h"

struct bytes manifest_key(struct arena *arena, uint64_t incarnation, const char *name) {
    return bytes_join(arena, BYTES_LIST(BYTES("{"), bytes_decimal(arena, incarnation), BYTES("}"),
                                        bytes_of(name)));
}

const struct error *manifest_read(struct redis *redis, struct arena *arena, uint64_t incarnation,
                                  struct cadence cadence, Manifest *manifest,
                                  struct bytes *stored) {
    const struct reply *reply = NULL;
    const struct error *error =
        redis_wait(redis_read_shared(redis, arena, "GET",
                                     manifest_key(arena, incarnation, "manifest"), BYTES_NONE),
                   &reply);
    *stored = reply->text;
    *manifest = (Manifest){.as_of_ms = cadence.create_time_ms};
    if (reply->type == REPLY_STRING && !record_decode(reply->text, Manifest_fields, manifest)) {
        return error_new(arena, REASON_DAMAGED_DATA, "the board's snapshot record is damaged");
    }
    return error;
}

int64_t manifest_next_refresh(const Manifest *manifest, struct cadence cadence, int64_t now_ms) {
    int64_t passed = MAX(now_ms - manifest->as_of_ms, 0) / cadence.interval_ms;
    return manifest->as_of_ms + (passed + 1) * cadence.interval_ms;
}

Rankfeed__V1__View *manifest_view(struct arena *arena, const Manifest *manifest,
                                  struct cadence cadence, int64_t total) {
    Rankfeed__V1__View *view = message_new(arena, &rankfeed__v1__view__descriptor);
    view->kind = RANKFEED__V1__VIEW_KIND__VIEW_KIND_SNAPSHOT;
    view->total = total;
    view->version = manifest->version;
    view->as_of_time = message_timestamp(arena, manifest->as_of_ms);
    view->next_refresh_time =
        message_timestamp(arena, manifest_next_refresh(manifest, cadence, clock_wall_ms()));
    return view;
}

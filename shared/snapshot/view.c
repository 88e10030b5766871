#include "snapshot/view.h"

#include "base/clock.h"
#include "rpc/message.h"
#include "snapshot/cadence.h"

Rankfeed__V1__View *view_of_manifest(struct arena *arena, const Manifest *manifest,
                                     const Cadence *cadence, int64_t total) {
    Rankfeed__V1__View *view = message_new(arena, &rankfeed__v1__view__descriptor);
    bool final = manifest && manifest_is_final(manifest);
    view->kind = final      ? RANKFEED__V1__VIEW_KIND__VIEW_KIND_FINAL
                 : manifest ? RANKFEED__V1__VIEW_KIND__VIEW_KIND_SNAPSHOT
                            : RANKFEED__V1__VIEW_KIND__VIEW_KIND_LIVE;
    view->total = total;
    view->version = manifest ? manifest->version : 0;
    view->as_of_time =
        manifest ? message_timestamp(arena, manifest_as_of_ms(manifest, cadence)) : nullptr;
    if (manifest && !final) {
        view->next_refresh_time = message_timestamp(arena, cadence_next(cadence, clock_wall_ms()));
    }
    view->period_start_time = message_bound(arena, cadence->start_time_ms);
    view->period_end_time =
        message_bound(arena, final ? manifest->seal.end_time_ms : cadence->end_time_ms);
    return view;
}

const struct error *view_not_kept(struct arena *arena) {
    return error_new(arena, REASON_PERIOD_NOT_KEPT,
                     "at is in a period that is past the board's retention");
}

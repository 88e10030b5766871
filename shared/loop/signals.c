#include "loop/signals.h"

#include "loop/loop.h"

#include <event2/event.h>
#include <glib.h>
#include <signal.h>

static void on_stop(evutil_socket_t, short, void *fiber) {
    static const struct error interrupted = {CODE_CANCELLED, REASON_CANCELLED, "interrupted"};
    fiber_cancel(fiber, &interrupted);
}

static void free_event(void *event) {
    event_free(event);
}

void signals_cancel_on_stop(struct arena *arena) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct event *event = evsignal_new(loop_events(), signals[i], on_stop, fiber_current());
        event_add(event, nullptr);
        arena_defer(arena, free_event, event);
    }
}

#include "rpc/report.h"

#include "base/clock.h"
#include "base/log.h"

/* So that a fault which fails every call does not also flood the log. */
enum { WARNING_PAUSE_MS = 100 };

/* W3C Trace Context: the version, the trace, the parent and the flags. */
static bool is_traceparent(struct bytes text) {
    static const char form[] = "xx-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx-xx";
    G_STATIC_ASSERT(sizeof form == TRACEPARENT_SIZE);
    bool valid = text.size == strlen(form);
    for (size_t i = 0; valid && i < text.size; i++) {
        valid = form[i] == '-' ? text.data[i] == '-' : g_ascii_isxdigit(text.data[i]);
    }
    return valid;
}

void report_start(struct call *call) {
    call->began_us = g_get_monotonic_time();
    struct bytes traceparent = rpc_header(&call->public, BYTES("traceparent"));
    if (is_traceparent(traceparent)) {
        memcpy(call->traceparent, traceparent.data, traceparent.size);
    }
}

static void count(struct route *route, enum code code, int64_t us) {
    if (!route->counts[code]) {
        g_autofree char *labels =
            g_strdup_printf("method=\"%s\",code=\"%s\"", route->name, error_code_name(code));
        route->counts[code] = metric_series(METRIC_CALLS, labels);
    }
    series_add(route->counts[code], 1);
    if (!route->method || route->method->streams) {
        return;
    }
    if (!route->times) {
        g_autofree char *labels = g_strdup_printf("method=\"%s\"", route->name);
        route->times = metric_series(METRIC_CALL_TIME, labels);
    }
    series_observe(route->times, us);
}

static bool is_worth_a_warning(struct route *route, const struct error *error) {
    enum code code = error->code;
    bool worth = (error->reason == REASON_STORAGE_REFUSED || code == CODE_UNKNOWN ||
                  code == CODE_INTERNAL || code == CODE_DATA_LOSS) &&
                 clock_steady_ms() >= route->next_warning_ms;
    route->next_warning_ms = worth ? clock_steady_ms() + WARNING_PAUSE_MS : route->next_warning_ms;
    return worth;
}

void report_end(const struct call *call, const struct error *error) {
    enum code code = error ? error->code : CODE_OK;
    int64_t us = g_get_monotonic_time() - call->began_us;
    count(call->route, code, us);
    enum log_level level =
        error && is_worth_a_warning(call->route, error) ? LOG_WARNING : LOG_DEBUG;
    if (log_is_on(level)) {
        const char *outer = log_traceparent();
        log_set_traceparent(call->traceparent);
        /* An ordinary error's message may have a user's id. */
        LOG(level, "served a call", "method", call->route->name, "code", error_code_name(code),
            "microseconds", bytes_decimal(call->public.arena, (uint64_t)us).data,
            error ? "cause" : nullptr,
            !error                 ? nullptr
            : level == LOG_WARNING ? error->message
                                   : error_reason_name(error->reason));
        log_set_traceparent(outer);
    }
}

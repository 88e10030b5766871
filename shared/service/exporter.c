#include "service/exporter.h"

#include "service/http.h"

#include <event2/buffer.h>
#include <sys/resource.h>
#include <unistd.h>

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

static double cpu_seconds(const void *) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
}

static double resident_bytes(const void *) {
    g_autofree char *pages = nullptr;
    return g_file_get_contents("/proc/self/statm", &pages, nullptr, nullptr)
               ? g_ascii_strtod(strchr(pages, ' '), nullptr) * getpagesize()
               : 0;
}

static void serve(struct evhttp_request *request, void *scope) {
    g_autoptr(GString) text = g_string_new(nullptr);
    metrics_write(text, GPOINTER_TO_UINT(scope));
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
                      "text/plain; version=0.0.4; charset=utf-8");
    evbuffer_add(evhttp_request_get_output_buffer(request), text->str, text->len);
    evhttp_send_reply(request, HTTP_OK, "OK", nullptr);
}

const struct error *exporter_start(struct arena *arena, struct address *address,
                                   enum metric_scope scope) {
    struct evhttp *http = http_listen(arena, address);
    if (!http) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "cannot listen at --metrics-listen: is the port in use?");
    }
    evhttp_set_cb(http, "/metrics", serve, GUINT_TO_POINTER(scope));
    metric_bind(arena, METRIC_PROCESS_CPU, cpu_seconds, nullptr);
    metric_bind(arena, METRIC_PROCESS_MEMORY, resident_bytes, nullptr);
    return nullptr;
}

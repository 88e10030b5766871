#include "service/exporter.h"

#include "loop/loop.h"

#include <event2/buffer.h>
#include <event2/http.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MOST_HEADER_BYTES = 8192,
    IDLE_SECONDS = 10,
};

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

static double cpu_seconds(const void *unused G_GNUC_UNUSED) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
}

static double resident_bytes(const void *unused G_GNUC_UNUSED) {
    g_autofree char *pages = NULL;
    return g_file_get_contents("/proc/self/statm", &pages, NULL, NULL)
               ? g_ascii_strtod(strchr(pages, ' '), NULL) * getpagesize()
               : 0;
}

static void serve(struct evhttp_request *request, void *scope) {
    g_autoptr(GString) text = g_string_new(NULL);
    metrics_write(text, GPOINTER_TO_UINT(scope));
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
                      "text/plain; version=0.0.4; charset=utf-8");
    evbuffer_add(evhttp_request_get_output_buffer(request), text->str, text->len);
    evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static void stop(void *http) {
    evhttp_free(http);
}

const struct error *exporter_start(struct arena *arena, struct address *address,
                                   enum metric_scope scope) {
    struct evhttp *http = evhttp_new(loop_events());
    arena_defer(arena, stop, http);
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET);
    evhttp_set_max_headers_size(http, MOST_HEADER_BYTES);
    evhttp_set_max_body_size(http, 0);
    evhttp_set_timeout(http, IDLE_SECONDS);
    evhttp_set_cb(http, "/metrics", serve, GUINT_TO_POINTER(scope));
    struct evhttp_bound_socket *bound =
        evhttp_bind_socket_with_handle(http, address->host, (uint16_t)address->port);
    /* The port is at the same place in the addresses of both families. */
    struct sockaddr_in6 name = {0};
    if (!bound || getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&name,
                              &(socklen_t){sizeof name}) != 0) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "cannot listen at --metrics-listen: is the port in use?");
    }
    address->port = ntohs(name.sin6_port);
    metric_bind(arena, METRIC_PROCESS_CPU, cpu_seconds, NULL);
    metric_bind(arena, METRIC_PROCESS_MEMORY, resident_bytes, NULL);
    return NULL;
}

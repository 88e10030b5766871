#include "service/http.h"

#include "loop/loop.h"

#include <netinet/in.h>

enum {
    MOST_HEADER_BYTES = 16 * 1024,
    IDLE_SECONDS = 10,
};

static void stop(void *http) {
    evhttp_free(http);
}

struct evhttp *http_listen(struct arena *arena, struct address *address) {
    struct evhttp *http = evhttp_new(loop_events());
    arena_defer(arena, stop, http);
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET);
    evhttp_set_max_headers_size(http, MOST_HEADER_BYTES);
    evhttp_set_max_body_size(http, 0);
    evhttp_set_timeout(http, IDLE_SECONDS);
    struct evhttp_bound_socket *bound =
        evhttp_bind_socket_with_handle(http, address->host, (uint16_t)address->port);
    /* The port is at the same place in the addresses of both families. */
    struct sockaddr_in6 name = {};
    if (!bound || getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&name,
                              &(socklen_t){sizeof name}) != 0) {
        return nullptr;
    }
    address->port = ntohs(name.sin6_port);
    return http;
}

/* A socket to one Redis, with or without TLS. Private to this directory. */
#pragma once

#include "redis/target.h"

#include <sys/types.h>

struct link {
    int socket;
    struct ssl_st *tls;
};

/* It blocks, and so does the socket, for `wait_ms` at a time. The error is STORAGE_REFUSED if
 * someone has to change a setting, and otherwise STORAGE_UNAVAILABLE. */
const struct error *link_open(struct arena *arena, const struct target *target, const char *address,
                              int64_t wait_ms, struct link **link);
void link_close(struct link *link);

/* These return how many bytes, which is 0 if they would have to wait, or -1 and a cause. After a
 * short write, the next must begin with the rest of the same bytes. */
ssize_t link_read(struct link *link, char *buffer, size_t size, const char **cause);
ssize_t link_write(struct link *link, struct bytes bytes, const char **cause);

/* Which calls a busy server takes. It refuses those that it has no room for, and those that would
 * still be waiting at their deadline: serving them late would leave it no time for any other. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The unary calls of one method that are of a like size. Zeroed, it is empty. */
struct line {
    size_t length;
    int64_t us_per_call; /* How fast it last moved. */
};

/* What the whole server holds. */
struct admission {
    size_t calls;
    size_t large_bytes;
};

/* An admitted call's share of both. */
struct ticket {
    struct admission *admission;
    struct line *line;
    size_t calls_ahead;
    size_t large_bytes;
};

enum { LINES_PER_METHOD = 2 };

/* If it returns true, the ticket must be given to admission_leave. */
bool admission_enter(struct admission *admission, struct line lines[LINES_PER_METHOD],
                     size_t request_bytes, int64_t us_left, struct ticket *ticket);

/* A zeroed ticket is ignored. */
void admission_leave(const struct ticket *ticket, int64_t us_taken, bool answered);

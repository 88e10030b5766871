#include "rpc/admission.h"

#include "base/limits.h"

#include <glib.h>

enum {
    TINY_REQUEST_BYTES = 1024,
    REQUEST_BYTES_PER_US = 10, /* About what a batch of scores or ids takes. */
    SHORT_LINE = 16,           /* Always admitted, so that the pace is learnt again. */
    FEW_AHEAD = 4,             /* With fewer, a call's time is mostly its round trips. */
    LONG_WAIT_US = 50000,      /* If the last to leave waited longer, that trouble is over. */
};

/* A flood of costly calls comes faster than the line's pace is learnt, so size counts too. */
static bool would_be_late(const struct line *line, size_t request_bytes, int64_t us_left) {
    int64_t us_per_call = MAX(line->us_per_call, (int64_t)request_bytes / REQUEST_BYTES_PER_US);
    return line->length >= SHORT_LINE && (int64_t)line->length * us_per_call > us_left / 2;
}

bool admission_enter(struct admission *admission, struct line lines[LINES_PER_METHOD],
                     size_t request_bytes, int64_t us_left, struct ticket *ticket) {
    struct line *line = &lines[request_bytes > TINY_REQUEST_BYTES];
    /* Small requests are bounded by their number, and get in whatever the large ones hold. */
    size_t large_bytes = request_bytes > LIMIT_SMALL_REQUEST_BYTES ? request_bytes : 0;
    if (admission->calls >= LIMIT_CALLS_IN_FLIGHT || would_be_late(line, request_bytes, us_left) ||
        (large_bytes > 0 && admission->large_bytes >= LIMIT_LARGE_REQUESTS_BYTES)) {
        return false;
    }
    *ticket = (struct ticket){admission, line, line->length++, large_bytes};
    admission->calls++;
    admission->large_bytes += large_bytes;
    return true;
}

static int64_t pace_after(const struct ticket *ticket, int64_t us_taken, bool answered) {
    int64_t before = ticket->line->us_per_call;
    if (ticket->calls_ahead < FEW_AHEAD) {
        return answered ? MIN(before, us_taken) : before;
    }
    /* It at most doubles, so that a few calls in a stall count for little. */
    int64_t seen = MIN(us_taken / (int64_t)(ticket->calls_ahead + 1), 2 * before + 1);
    /* One that failed might have taken longer. */
    return answered ? seen : MAX(before, seen);
}

void admission_leave(const struct ticket *ticket, int64_t us_taken, bool answered) {
    struct line *line = ticket->line;
    if (!line) {
        return;
    }
    ticket->admission->calls--;
    ticket->admission->large_bytes -= ticket->large_bytes;
    line->us_per_call =
        --line->length == 0 && us_taken > LONG_WAIT_US ? 0 : pace_after(ticket, us_taken, answered);
}

/* gRPC sends each message by itself, and has no way to be told that more are coming. A packet costs
 * the kernel several times what a small reply costs us, so this file stands in for libc's sendmsg:
 * while other fibers are ready to run it adds MSG_MORE, and it pushes the sockets soon after. */
#include "rpc/packets.h"

#include "loop/fiber.h"

#include <glib.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_SOCKETS = 16,
    LONGEST_DELAY_US = 200, /* Looked at with each message, and otherwise the turn ends it. */
};

static thread_local bool sharing;

static struct {
    int sockets[MOST_SOCKETS];
    size_t count;
    int64_t since_us;
    bool push_due;
} held;

/* Setting this option sends what is waiting, even if it was set already. */
static void push() {
    for (; held.count > 0; held.count--) {
        setsockopt(held.sockets[held.count - 1], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    }
}

static void on_turn_end(void *) {
    held.push_due = false;
    push();
}

/* False if there is no room. */
static bool hold(int socket) {
    for (size_t i = 0; i < held.count; i++) {
        if (held.sockets[i] == socket) {
            return true;
        }
    }
    if (held.count == MOST_SOCKETS) {
        return false;
    }
    held.since_us = held.count == 0 ? g_get_monotonic_time() : held.since_us;
    held.sockets[held.count++] = socket;
    return true;
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags) {
    return syscall(SYS_sendmsg, fd, message, flags | (sharing && hold(fd) ? MSG_MORE : 0));
}

void packets_begin_sharing() {
    sharing = fiber_any_ready();
}

void packets_end_sharing() {
    static struct loop_task task = {.run = on_turn_end};
    sharing = false;
    if (held.count > 0 && g_get_monotonic_time() > held.since_us + LONGEST_DELAY_US) {
        push();
    } else if (held.count > 0 && !held.push_due) {
        held.push_due = true;
        loop_defer(&task);
    }
}

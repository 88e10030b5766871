/* gRPC stops listening for good if it runs out of descriptors, and we would have none for Redis.
 * So this file stands in for libc's accept4, and turns connections away before that. */
#include "rpc/descriptors.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RESERVED_SHARE = 16 };

void descriptors_raise_limit() {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

/* A new descriptor is the lowest that is free, so it says how many are in use. */
int accept4(int fd, __SOCKADDR_ARG addr, socklen_t *restrict addr_len, int flags) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    for (;;) {
        int accepted = (int)syscall(SYS_accept4, fd, addr.__sockaddr__, addr_len, flags);
        if (accepted < 0 || (rlim_t)accepted < limit.rlim_cur - limit.rlim_cur / RESERVED_SHARE) {
            return accepted;
        }
        close(accepted);
    }
}

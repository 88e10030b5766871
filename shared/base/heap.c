#include "base/heap.h"

#include <glib.h>

#ifdef RANKFEED_MIMALLOC
#include <mimalloc.h>
#include <stdint.h>
#include <sys/mman.h>

enum { SEGMENT_SIZE = 64 * 1024 * 1024 };

/* mimalloc's own option takes from the host's reserved pool, which can kill a container. */
void heap_use_huge_pages(size_t bytes) {
    size_t size = bytes - bytes % SEGMENT_SIZE;
    char *region = mmap(nullptr, size + SEGMENT_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (region != MAP_FAILED && size > 0) {
        region += -(uintptr_t)region % SEGMENT_SIZE;
        madvise(region, size, MADV_HUGEPAGE);
        mi_manage_os_memory(region, size, true, true, true, -1);
    }
}
#else
void heap_use_huge_pages([[maybe_unused]] size_t bytes) {
}
#endif

#pragma once

#include <stddef.h>

/* Asks that the next so many bytes of the heap be on huge pages, which spares reads all over a
 * large cache their TLB misses. They are taken as they are used, and never given back. */
void heap_use_huge_pages(size_t bytes);

/* Memory that is freed all at once. Allocation never fails: running out ends the process. */
#pragma once

#include <glib.h>
#include <stdarg.h>
#include <stddef.h>

struct arena;

struct arena *arena_new();

/* Runs the deferred calls, newest first, then frees every allocation. */
void arena_free(struct arena *arena);

/* Uninitialized and aligned for any of our types. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *original, size_t size);
void *arena_zeroed(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_zeroed(arena, count, sizeof(type)))

/* A growing array that is freed with the arena. Its `data` is never null. */
GArray *arena_array(struct arena *arena, size_t item_size);

/* How much memory it has taken. */
size_t arena_size(const struct arena *arena);

/* Ties a resource to the arena: `release(resource)` runs when the arena is freed. */
void arena_defer(struct arena *arena, void (*release)(void *resource), void *resource);

[[gnu::format(printf, 2, 3)]]
char *arena_printf(struct arena *arena, const char *format, ...);
[[gnu::format(printf, 2, 0)]]
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments);

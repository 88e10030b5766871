/* One JSON object a line, on standard error. */
#pragma once

#include <stddef.h>

enum log_level {
    LOG_DEBUG,
    LOG_INFO,
    LOG_WARNING,
    LOG_ERROR,
};

/* The names of the levels, in order, then null. */
extern const char *const log_level_names[];

void log_set_level(enum log_level least);
bool log_is_on(enum log_level level);

/* The W3C traceparent of the call that this thread is serving, which goes on each of its lines.
 * It is borrowed, and may be null. An empty one reads as null. */
void log_set_traceparent(const char *traceparent);
const char *log_traceparent();

/* LOG(LOG_INFO, "a fixed message", "key", value, ...): all that varies goes in string values. */
#define LOG(level, ...) log_write(level, (const char *const[]){__VA_ARGS__, nullptr})
void log_write(enum log_level level, const char *const *message_and_pairs);

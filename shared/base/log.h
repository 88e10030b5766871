/* One JSON object a line, on standard error. */
#pragma once

#include <stddef.h>

enum log_level {
    LOG_DEBUG,
    LOG_INFO,
    LOG_WARNING,
    LOG_ERROR,
};

/* The names of the levels, in order, then NULL. */
extern const char *const log_level_names[];

void log_set_level(enum log_level least);

/* LOG(LOG_INFO, "a fixed message", "key", value, ...): all that varies goes in string values. */
#define LOG(level, ...) log_write(level, (const char *const[]){__VA_ARGS__, NULL})
void log_write(enum log_level level, const char *const *message_and_pairs);

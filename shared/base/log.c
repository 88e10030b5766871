#include "base/log.h"

#include <glib.h>
#include <stdio.h>

const char *const log_level_names[] = {"debug", "info", "warning", "error", nullptr};

static enum log_level least_level = LOG_INFO;

static thread_local const char *current_traceparent;

bool log_is_on(enum log_level level) {
    return level >= least_level;
}

void log_set_traceparent(const char *traceparent) {
    current_traceparent = traceparent;
}

const char *log_traceparent() {
    return current_traceparent && *current_traceparent ? current_traceparent : nullptr;
}

void log_set_level(enum log_level least) {
    least_level = least;
}

static void append_pair(GString *line, const char *key, const char *value) {
    g_autofree char *text = g_utf8_make_valid(value, -1);
    g_string_append_printf(line, "%c\"%s\":\"", line->len ? ',' : '{', key);
    for (const char *c = text; *c; c++) {
        if (*c == '"' || *c == '\\') {
            g_string_append_printf(line, "\\%c", *c);
        } else if (g_ascii_iscntrl(*c)) {
            g_string_append_printf(line, "\\u%04x", (unsigned)*c);
        } else {
            g_string_append_c(line, *c);
        }
    }
    g_string_append_c(line, '"');
}

void log_write(enum log_level level, const char *const *message_and_pairs) {
    if (!log_is_on(level)) {
        return;
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format_iso8601(now);
    g_autoptr(GString) line = g_string_new(nullptr);
    append_pair(line, "time", time);
    append_pair(line, "level", log_level_names[level]);
    append_pair(line, "program", g_get_prgname() ? g_get_prgname() : "");
    append_pair(line, "message", message_and_pairs[0]);
    for (const char *const *pair = message_and_pairs + 1; *pair; pair += 2) {
        append_pair(line, pair[0], pair[1]);
    }
    if (log_traceparent()) {
        append_pair(line, "traceparent", log_traceparent());
    }
    g_string_append(line, "}\n");
    fputs(line->str, stderr);
}

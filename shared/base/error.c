#include "base/error.h"

#include <glib.h>
#include <string.h>

static const struct {
    const char *name;
    enum code code;
} reasons[] = {
#define X(name, code) {#name, code},
    ERROR_REASONS(X)
#undef X
};

const struct error error_shutting_down = {CODE_UNAVAILABLE, REASON_SHUTTING_DOWN,
                                          "the server is shutting down"};

const struct error *error_new(struct arena *arena, enum reason reason, const char *format, ...) {
    struct error *error = ARENA_NEW(arena, struct error, 1);
    error->code = reasons[reason].code;
    error->reason = reason;
    va_list arguments;
    va_start(arguments, format);
    error->message = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return error;
}

const struct error *error_copy(struct arena *arena, const struct error *error) {
    if (!error) {
        return nullptr;
    }
    struct error *copy = ARENA_NEW(arena, struct error, 1);
    *copy = *error;
    copy->message = arena_printf(arena, "%s", error->message);
    return copy;
}

const struct error *error_before_writing(struct arena *arena, const struct error *error) {
    return error && error->reason == REASON_OUTCOME_UNKNOWN
               ? error_new(arena, REASON_STORAGE_UNAVAILABLE,
                           "Redis is unavailable: it stopped answering")
               : error;
}

const char *error_code_name(enum code code) {
    static const char *const names[] = {
#define X(name) #name,
        ERROR_CODES(X)
#undef X
    };
    return names[code];
}

const char *error_reason_name(enum reason reason) {
    return reasons[reason].name;
}

enum reason error_reason_named(const char *name, enum reason otherwise) {
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++) {
        if (strcmp(reasons[i].name, name) == 0) {
            return (enum reason)i;
        }
    }
    return otherwise;
}

const struct error *error_after_writing(struct arena *arena, const struct error *error) {
    return error && error->code == CODE_UNAVAILABLE
               ? error_new(arena, REASON_OUTCOME_UNKNOWN, "it may be partly done: %s",
                           error->message)
               : error;
}

/* A function that can fail returns `const struct error *`: null, or an error in the arena that it
 * was given. */
#pragma once

#include "base/arena.h"

/* gRPC's status codes, in their order. */
#define ERROR_CODES(X)                                                                             \
    X(OK)                                                                                          \
    X(CANCELLED)                                                                                   \
    X(UNKNOWN)                                                                                     \
    X(INVALID_ARGUMENT)                                                                            \
    X(DEADLINE_EXCEEDED)                                                                           \
    X(NOT_FOUND)                                                                                   \
    X(ALREADY_EXISTS)                                                                              \
    X(PERMISSION_DENIED)                                                                           \
    X(RESOURCE_EXHAUSTED)                                                                          \
    X(FAILED_PRECONDITION)                                                                         \
    X(ABORTED)                                                                                     \
    X(OUT_OF_RANGE)                                                                                \
    X(UNIMPLEMENTED)                                                                               \
    X(INTERNAL)                                                                                    \
    X(UNAVAILABLE)                                                                                 \
    X(DATA_LOSS)                                                                                   \
    X(UNAUTHENTICATED)

enum code {
#define X(name) CODE_##name,
    ERROR_CODES(X)
#undef X
        CODES,
};

/* Every reason, with its code. Callers find it in google.rpc.ErrorInfo. */
#define ERROR_REASONS(X)                                                                           \
    X(CANCELLED, CODE_CANCELLED)                                                                   \
    X(OUTCOME_UNKNOWN, CODE_UNKNOWN)                                                               \
    X(INVALID_ARGUMENT, CODE_INVALID_ARGUMENT)                                                     \
    X(INVALID_PAGE_TOKEN, CODE_INVALID_ARGUMENT)                                                   \
    X(DEADLINE_EXCEEDED, CODE_DEADLINE_EXCEEDED)                                                   \
    X(BOARD_NOT_FOUND, CODE_NOT_FOUND)                                                             \
    X(MEMBER_NOT_RANKED, CODE_NOT_FOUND)                                                           \
    X(GROUP_NOT_FOUND, CODE_NOT_FOUND)                                                             \
    X(PERIOD_NOT_KEPT, CODE_NOT_FOUND)                                                             \
    X(POST_NOT_FOUND, CODE_NOT_FOUND)                                                              \
    X(SERVICE_NOT_FOUND, CODE_NOT_FOUND)                                                           \
    X(BOARD_EXISTS, CODE_ALREADY_EXISTS)                                                           \
    X(UNAUTHENTICATED, CODE_UNAUTHENTICATED)                                                       \
    X(PERMISSION_DENIED, CODE_PERMISSION_DENIED)                                                   \
    X(LIMIT_REACHED, CODE_RESOURCE_EXHAUSTED)                                                      \
    X(OVERLOADED, CODE_RESOURCE_EXHAUSTED)                                                         \
    X(STORAGE_FULL, CODE_RESOURCE_EXHAUSTED)                                                       \
    X(STORAGE_REFUSED, CODE_FAILED_PRECONDITION)                                                   \
    X(VERSION_NOT_PUBLISHED, CODE_FAILED_PRECONDITION)                                             \
    X(PERIOD_CLOSED, CODE_FAILED_PRECONDITION)                                                     \
    X(PERIOD_NOT_ENDED, CODE_FAILED_PRECONDITION)                                                  \
    X(PERIOD_NOT_FINAL, CODE_FAILED_PRECONDITION)                                                  \
    X(ROLLUP_NOT_WRITABLE, CODE_FAILED_PRECONDITION)                                               \
    X(ROLLUP_NEEDS_SOURCE, CODE_FAILED_PRECONDITION)                                               \
    X(BLOCKED, CODE_FAILED_PRECONDITION)                                                           \
    X(VERSION_GONE, CODE_ABORTED)                                                                  \
    X(BUILD_SUPERSEDED, CODE_ABORTED)                                                              \
    X(OUTSIDE_EVENT, CODE_OUT_OF_RANGE)                                                            \
    X(SCORE_OVERFLOW, CODE_OUT_OF_RANGE)                                                           \
    X(UNKNOWN_METHOD, CODE_UNIMPLEMENTED)                                                          \
    X(INTERNAL, CODE_INTERNAL)                                                                     \
    X(STORAGE_UNAVAILABLE, CODE_UNAVAILABLE)                                                       \
    X(SNAPSHOT_UNREADABLE, CODE_UNAVAILABLE)                                                       \
    X(PEER_UNAVAILABLE, CODE_UNAVAILABLE)                                                          \
    X(SHUTTING_DOWN, CODE_UNAVAILABLE)                                                             \
    X(DAMAGED_DATA, CODE_DATA_LOSS)

enum reason {
#define X(name, code) REASON_##name,
    ERROR_REASONS(X)
#undef X
};

struct error {
    enum code code;
    enum reason reason;
    const char *message;
};

extern const struct error error_shutting_down;

[[gnu::format(printf, 3, 4), gnu::returns_nonnull]]
const struct error *error_new(struct arena *arena, enum reason reason, const char *format, ...);

/* Moves an error out of an arena that is about to be freed. Null stays null. */
const struct error *error_copy(struct arena *arena, const struct error *error);

/* For a call that has already written something: UNAVAILABLE would say that it had not. */
const struct error *error_after_writing(struct arena *arena, const struct error *error);

/* For a call that has written nothing that its caller could see, whatever became of a command. */
const struct error *error_before_writing(struct arena *arena, const struct error *error);

/* Whether the same request would only fail again. */
static inline bool code_is_refusal(enum code code) {
    return code == CODE_INVALID_ARGUMENT || code == CODE_NOT_FOUND || code == CODE_ALREADY_EXISTS ||
           code == CODE_FAILED_PRECONDITION || code == CODE_OUT_OF_RANGE;
}

const char *error_code_name(enum code code);
const char *error_reason_name(enum reason reason);

/* The reason with this name, or `otherwise`. */
enum reason error_reason_named(const char *name, enum reason otherwise);

/* A command is a row in a table. Its help, manual page and completion come from that row, and for
 * most so does all that it does:
 *
 *     arguments -> request (request.h) -> call -> reply as JSON (text/json.h) -> table or sentence
 *
 * Its hooks replace one step or another. */
#pragma once

#include "base/error.h"
#include "cli/text/table.h"

#include <protobuf-c/protobuf-c.h>

struct invocation;

struct parameter {
    /* A flag's, or in capitals an operand's: "BOARD", "[FILE]" or "MEMBER...". The one named BOARD
     * or board says whose decimals and time zone apply. */
    const char *name;
    const char *field; /* Its path in the request, if it goes there. */
    const char *help;
    const char *placeholder; /* Unset: by the field's type, or with no field it is a switch. */
    const char *fallback;
    bool may_be_never;
};

#define PARAMETERS(...) ((const struct parameter[]){__VA_ARGS__, {}})
#define OPERAND(operand_name, path) {.name = (operand_name), .field = (path)}
#define FLAG(flag_name, path, ...) {.name = (flag_name), .field = (path), .help = __VA_ARGS__}
#define AT_FLAG FLAG("at", "at", "A time in the period: yesterday, 2026-03-01 (default: now)")
#define JSON_FLAG FLAG("json", nullptr, "Print JSON")
#define PAGING_FLAGS(usual)                                                                        \
    FLAG("size", nullptr, "The most to list", .placeholder = "N", .fallback = (usual)),            \
        FLAG("page-token", "page_token", "Go on from the next_page_token that --json gave")

struct command {
    const char *name;
    const char *summary;
    const char *example; /* What follows "rankfeed". One on each line. */
    const struct parameter *parameters;
    const ProtobufCMessageDescriptor *request;

    /* In these, {OPERAND} and {path.in.the.reply} are filled in. */
    const char *question; /* To be answered with yes first. */
    const char *sentence;

    const char *rows; /* The reply's list. Unset: the columns are of the reply itself. */
    const struct column *columns;

    bool pages; /* It has PAGING_FLAGS. */
    bool watches;
    bool on_console;

    const struct error *(*prepare)(struct invocation *invocation, void *request);
    bool (*needs_question)(const struct invocation *invocation, const void *request);
    const struct error *(*ask)(struct invocation *invocation, json_t **reply);
    void (*show)(struct invocation *invocation, json_t *reply, GString *out);
    const struct error *(*run)(struct invocation *invocation); /* Replaces every step. */
};

struct topic {
    const char *title;
    const struct command *const *tables; /* Each ends with a row that has no name. Then null. */
};

/* Ends with one that has no title. */
extern const struct topic topics[];

/* All of them in order, then null. */
const struct command **commands_all(struct arena *arena);

/* Null if there is none. */
const struct command *command_named(struct arena *arena, const char *name);

/* Its own, then the flags that follow from its other fields. */
const struct parameter *command_parameters(struct arena *arena, const struct command *command);

/* As help shows them: "BOARD [FILE]". */
const char *command_operands(struct arena *arena, const struct command *command);

static inline bool parameter_is_operand(const struct parameter *parameter) {
    return !g_ascii_islower(parameter->name[0]);
}

extern const struct command score_commands[], histogram_commands[], board_commands[],
    snapshot_commands[], member_commands[], user_commands[], post_commands[],
    import_score_commands[], import_feed_commands[], export_commands[], stack_commands[],
    demo_commands[], status_commands[], console_commands[], completion_commands[],
    manual_commands[];

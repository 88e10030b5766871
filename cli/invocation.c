#include "cli/invocation.h"

#include "cli/help/help.h"
#include "cli/request.h"
#include "cli/text/date.h"
#include "rank/period.h"

static size_t count_parameters(const struct invocation *invocation) {
    size_t count = 0;
    while (invocation->parameters[count].name) {
        count++;
    }
    return count;
}

/* Null if the command has no such parameter. */
static char ***place_of(const struct invocation *invocation, const char *name) {
    for (size_t i = 0; invocation->parameters[i].name; i++) {
        if (strcmp(invocation->parameters[i].name, name) == 0) {
            return &invocation->arguments[i];
        }
    }
    return nullptr;
}

bool invocation_set(struct invocation *invocation, const char *name, const char *text) {
    char ***place = place_of(invocation, name);
    if (place) {
        flag_assign(invocation->arena, &(struct flag){name, .texts = place}, text);
    }
    return place != nullptr;
}

struct invocation *invocation_new(struct cli *cli, struct arena *arena,
                                  const struct command *command) {
    struct invocation *invocation = ARENA_NEW(arena, struct invocation, 1);
    *invocation =
        (struct invocation){cli, arena, command, .parameters = command_parameters(arena, command)};
    invocation->arguments = ARENA_NEW(arena, char **, count_parameters(invocation));
    for (const struct parameter *parameter = invocation->parameters; parameter->name; parameter++) {
        if (parameter->fallback) {
            invocation_set(invocation, parameter->name, parameter->fallback);
        }
    }
    return invocation;
}

static bool takes_the_rest(const struct parameter *parameter) {
    return strstr(parameter->name, "...");
}

static struct usage usage_of(const struct invocation *invocation) {
    struct usage usage = {command_operands(invocation->arena, invocation->command),
                          .summary = invocation->command->summary,
                          .epilogue = help_epilogue(invocation->arena, invocation->command)};
    for (const struct parameter *parameter = invocation->parameters; parameter->name; parameter++) {
        if (parameter_is_operand(parameter)) {
            bool optional = parameter->name[0] == '[';
            usage.operand_count += !optional;
            usage.optional_operands += takes_the_rest(parameter) ? INT_MAX : optional;
        }
    }
    return usage;
}

static void deal_operands(struct invocation *invocation, char **operands) {
    for (size_t i = 0; *operands && invocation->parameters[i].name; i++) {
        const struct parameter *parameter = &invocation->parameters[i];
        if (takes_the_rest(parameter)) {
            invocation->arguments[i] = operands;
        } else if (parameter_is_operand(parameter)) {
            invocation_set(invocation, parameter->name, *operands++);
        }
    }
}

const struct error *invocation_parse(struct invocation *invocation, char **argv,
                                     const struct flag *more) {
    struct arena *arena = invocation->arena;
    size_t count = count_parameters(invocation);
    struct flag *flags = ARENA_NEW(arena, struct flag, count + 1);
    bool *switches = ARENA_NEW(arena, bool, count);
    for (size_t i = 0, filled = 0; i < count; i++) {
        if (!parameter_is_operand(&invocation->parameters[i])) {
            struct flag *flag = &flags[filled++];
            *flag = request_flag(arena, invocation->command, &invocation->parameters[i]);
            flag->texts = flag->placeholder ? &invocation->arguments[i] : nullptr;
            flag->on = flag->placeholder ? nullptr : &switches[i];
        }
    }
    char **operands = nullptr;
    const struct usage usage = usage_of(invocation);
    const struct error *error =
        flags_parse(arena, argv, &usage, (const struct flag *[]){flags, more, nullptr}, &operands);
    if (error) {
        return invocation_misuse(invocation, "%s", error->message);
    }
    deal_operands(invocation, operands);
    for (size_t i = 0; i < count; i++) {
        if (switches[i]) {
            invocation_set(invocation, invocation->parameters[i].name, "true");
        }
    }
    const char *zone = argument(invocation, "time-zone");
    return zone && !zone_named(zone)
               ? invocation_misuse(invocation,
                                   "--time-zone is no IANA name, such as UTC or Asia/Seoul")
               : nullptr;
}

char *const *arguments(const struct invocation *invocation, const char *name) {
    static char *const none[] = {nullptr};
    char ***place = place_of(invocation, name);
    return place && *place ? *place : none;
}

const char *argument(const struct invocation *invocation, const char *name) {
    const char *last = nullptr;
    for (char *const *text = arguments(invocation, name); *text; text++) {
        last = *text;
    }
    return last;
}

const struct error *argument_read(struct invocation *invocation, struct flag flag) {
    const char *text = argument(invocation, flag.name);
    const struct error *error = text ? flag_assign(invocation->arena, &flag, text) : nullptr;
    return error ? invocation_misuse(invocation, "%s", error->message) : nullptr;
}

const struct error *invocation_read_time(struct invocation *invocation, const char *source,
                                         const char *text, int64_t *ms) {
    const struct error *error = invocation_find_board(invocation);
    struct reading time = date_read_typed(text, invocation_zone(invocation), clock_wall_ms());
    *ms = time.value;
    return error || !time.fault
               ? error
               : invocation_misuse(invocation, "%s \"%s\" %s", source, text, time.fault);
}

const struct error *invocation_misuse(struct invocation *invocation, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const char *message = arena_vprintf(invocation->arena, format, values);
    va_end(values);
    invocation->misused = true;
    return error_new(invocation->arena, REASON_INVALID_ARGUMENT, "%s", message);
}

const struct error *invocation_find_board(struct invocation *invocation) {
    const char *id = argument(invocation, "BOARD");
    id = id ? id : argument(invocation, "board");
    if (!id || invocation->board) {
        return nullptr;
    }
    Rankfeed__V1__GetBoardRequest request = RANKFEED__V1__GET_BOARD_REQUEST__INIT;
    request.board_id = message_string(id);
    const Rankfeed__V1__GetBoardResponse *response = nullptr;
    const struct error *error =
        cli_call(invocation->cli, invocation->arena, &request.base, &response);
    invocation->board = error ? nullptr : response->board;
    return error;
}

static const char *named_zone(const struct invocation *invocation) {
    const char *name = argument(invocation, "time-zone");
    name = name || !invocation->board ? name : invocation->board->time_zone;
    return name && *name ? name : nullptr;
}

GTimeZone *invocation_zone(const struct invocation *invocation) {
    GTimeZone *zone = named_zone(invocation) ? zone_named(named_zone(invocation)) : nullptr;
    return zone ? zone : date_local_zone();
}

const char *invocation_zone_name(const struct invocation *invocation) {
    return named_zone(invocation) ? named_zone(invocation) : "this machine's time zone";
}

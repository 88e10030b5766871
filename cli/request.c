#include "cli/request.h"

#include "base/clock.h"
#include "cli/text/decimal.h"

/* Follows a path such as "board.id". Given a message, it moves to the one that has the field, and
 * makes any that is missing on the way. */
static const ProtobufCFieldDescriptor *find_field(struct arena *arena,
                                                  const ProtobufCMessageDescriptor *type,
                                                  const char *path, ProtobufCMessage **message) {
    g_auto(GStrv) names = g_strsplit(path, ".", -1);
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(type, names[0]);
    for (char **name = names + 1; *name; name++) {
        if (message) {
            ProtobufCMessage **inner = G_STRUCT_MEMBER_P(*message, field->offset);
            *message = *inner = *inner ? *inner : message_new(arena, field->descriptor);
        }
        field = protobuf_c_message_descriptor_get_field_by_name(field->descriptor, *name);
    }
    return field;
}

/* Of all its values but the unspecified one, then null. */
static const char **choices_of(struct arena *arena, const ProtobufCEnumDescriptor *type) {
    const char **choices = ARENA_NEW(arena, const char *, type->n_values);
    for (unsigned i = 1; i < type->n_values; i++) {
        choices[i - 1] = enum_short_name(arena, type->values[i].name);
    }
    return choices;
}

static bool is_time(const ProtobufCFieldDescriptor *field) {
    return field->descriptor == &google__protobuf__timestamp__descriptor;
}

static bool is_score(const ProtobufCFieldDescriptor *field) {
    return g_strv_contains((const char *[]){"score", "scores", "start_score", nullptr},
                           field->name);
}

static const char *placeholder_of(const ProtobufCFieldDescriptor *field) {
    switch (field->type) {
    case PROTOBUF_C_TYPE_BOOL:
        return nullptr;
    case PROTOBUF_C_TYPE_MESSAGE:
        return is_time(field) ? "TIME" : "DURATION";
    case PROTOBUF_C_TYPE_ENUM:
        return "WORD";
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_BYTES:
        return "TEXT";
    default:
        return is_score(field) ? "SCORE" : "N";
    }
}

struct flag request_flag(struct arena *arena, const struct command *command,
                         const struct parameter *parameter) {
    struct flag flag = {parameter->name, parameter->placeholder, parameter->fallback,
                        .help = parameter->help};
    if (parameter->field) {
        const ProtobufCFieldDescriptor *field =
            find_field(arena, command->request, parameter->field, nullptr);
        flag.placeholder = flag.placeholder ? flag.placeholder : placeholder_of(field);
        flag.choices =
            field->type == PROTOBUF_C_TYPE_ENUM ? choices_of(arena, field->descriptor) : nullptr;
    }
    return flag;
}

static const struct error *read_score(struct invocation *invocation, const char *text,
                                      int64_t *score) {
    const struct error *error = invocation_find_board(invocation);
    if (error) {
        return error;
    }
    struct reading read = decimal_read(bytes_of(text), invocation->board->decimals, MARK_POINT);
    const char *fault = strchr(text, ',') ? "has a comma; write it as 1234.5" : read.fault;
    *score = read.value;
    return fault ? invocation_misuse(invocation, "the score \"%s\" %s", text, fault) : nullptr;
}

static const struct error *read_time_or_duration(struct invocation *invocation,
                                                 const struct parameter *parameter, bool time,
                                                 const char *text, void **place) {
    struct arena *arena = invocation->arena;
    if (parameter->may_be_never && strcmp(text, "never") == 0) {
        return nullptr;
    }
    int64_t ms = 0;
    const struct error *error =
        time ? invocation_read_time(invocation, arena_printf(arena, "--%s", parameter->name), text,
                                    &ms)
             : argument_read(invocation, (struct flag){parameter->name, .duration_ms = &ms,
                                                       .max = 36500 * DAY_MS});
    *place = time ? (void *)message_timestamp(arena, ms) : (void *)message_duration(arena, ms);
    return error;
}

static const struct error *read_value(struct invocation *invocation,
                                      const struct parameter *parameter,
                                      const ProtobufCFieldDescriptor *field, const char *text,
                                      void *place) {
    struct flag flag = {.name = parameter->name};
    const struct error *error = nullptr;
    int64_t number = 0;
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
        *(const char **)place = text;
        return nullptr;
    case PROTOBUF_C_TYPE_BYTES:
        *(ProtobufCBinaryData *)place = message_bytes(bytes_of(text));
        return nullptr;
    case PROTOBUF_C_TYPE_BOOL:
        *(protobuf_c_boolean *)place = true;
        return nullptr;
    case PROTOBUF_C_TYPE_MESSAGE:
        return read_time_or_duration(invocation, parameter, is_time(field), text, place);
    case PROTOBUF_C_TYPE_ENUM:
        flag.choice = place;
        flag.choices = choices_of(invocation->arena, field->descriptor);
        error = argument_read(invocation, flag);
        ++*flag.choice;
        return error;
    case PROTOBUF_C_TYPE_INT32:
        error = argument_read(invocation,
                              (struct flag){flag.name, .number = &number, .max = INT32_MAX});
        *(int32_t *)place = (int32_t)number;
        return error;
    default:
        flag = (struct flag){flag.name, .number = place, .min = INT64_MIN, .max = INT64_MAX};
        return is_score(field) ? read_score(invocation, text, place)
                               : argument_read(invocation, flag);
    }
}

static const struct error *fill(struct invocation *invocation, const struct parameter *parameter,
                                ProtobufCMessage *message) {
    const ProtobufCFieldDescriptor *field =
        find_field(invocation->arena, message->descriptor, parameter->field, &message);
    void *place = G_STRUCT_MEMBER_P(message, field->offset);
    void *quantifier = G_STRUCT_MEMBER_P(message, field->quantifier_offset);
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
        if (*(uint32_t *)quantifier) {
            return invocation_misuse(invocation, "--%s excludes another option that is given",
                                     parameter->name);
        }
        *(uint32_t *)quantifier = field->id;
    }
    if (field->label != PROTOBUF_C_LABEL_REPEATED) {
        return read_value(invocation, parameter, field, argument(invocation, parameter->name),
                          place);
    }
    char *const *texts = arguments(invocation, parameter->name);
    size_t count = *(size_t *)quantifier = g_strv_length((char **)texts);
    size_t item_size = field->type == PROTOBUF_C_TYPE_STRING ? sizeof(char *) : sizeof(int64_t);
    char *items = *(void **)place = arena_zeroed(invocation->arena, count, item_size);
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < count; i++) {
        error = read_value(invocation, parameter, field, texts[i], items + i * item_size);
    }
    return error;
}

const struct error *request_build(struct invocation *invocation, void *request) {
    const struct command *command = invocation->command;
    void *message = message_new(invocation->arena, command->request);
    memcpy(request, &message, sizeof message);
    const struct error *error = nullptr;
    for (const struct parameter *parameter = invocation->parameters; !error && parameter->name;
         parameter++) {
        if (parameter->field && argument(invocation, parameter->name)) {
            error = fill(invocation, parameter, message);
        }
    }
    return error || !command->prepare ? error : command->prepare(invocation, message);
}

#include "cli/text/json.h"

#include "cli/text/date.h"
#include "cli/text/decimal.h"
#include "cli/text/printable.h"

json_t *json_of_text(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static json_t *json_of_duration(int64_t ms) {
    char buffer[DECIMAL_MOST_BYTES];
    struct bytes seconds =
        ms % 1000 ? decimal_put(buffer, ms, 3) : decimal_put(buffer, ms / 1000, 0);
    return json_sprintf("%.*ss", (int)seconds.size, seconds.data);
}

// NOLINTBEGIN(misc-no-recursion): as deep as our own messages.

static json_t *json_of_value(const ProtobufCFieldDescriptor *field, const void *place) {
    const ProtobufCEnumValue *value = nullptr;
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
        return json_of_text(*(char *const *)place);
    case PROTOBUF_C_TYPE_MESSAGE:
        return json_of_message(*(ProtobufCMessage *const *)place);
    case PROTOBUF_C_TYPE_BOOL:
        return json_boolean(*(const protobuf_c_boolean *)place);
    case PROTOBUF_C_TYPE_DOUBLE:
        return json_real(*(const double *)place);
    case PROTOBUF_C_TYPE_INT64:
        return json_integer(*(const int64_t *)place);
    case PROTOBUF_C_TYPE_ENUM:
        value = protobuf_c_enum_descriptor_get_value(field->descriptor, *(const int *)place);
        return value ? json_string(value->name) : json_integer(*(const int *)place);
    default:
        return json_integer(*(const int32_t *)place);
    }
}

static json_t *json_of_list(const ProtobufCFieldDescriptor *field,
                            const ProtobufCMessage *message) {
    const char *items = G_STRUCT_MEMBER(char *, message, field->offset);
    size_t item_size = field->type == PROTOBUF_C_TYPE_INT64 ? sizeof(int64_t) : sizeof(void *);
    json_t *list = json_array();
    for (size_t i = 0; i < G_STRUCT_MEMBER(size_t, message, field->quantifier_offset); i++) {
        json_array_append_new(list, json_of_value(field, items + i * item_size));
    }
    return list;
}

static void set_bytes(json_t *object, const char *name, struct bytes bytes) {
    if (bytes_are_text(bytes)) {
        json_object_set_new(object, name, json_stringn(bytes.size ? bytes.data : "", bytes.size));
        return;
    }
    g_autofree char *key = g_strconcat(name, "_base64", nullptr);
    g_autofree char *text = g_base64_encode((const guchar *)bytes.data, bytes.size);
    json_object_set_new(object, key, json_string(text));
}

json_t *json_of_message(const ProtobufCMessage *message) {
    if (!message) {
        return json_null();
    }
    const ProtobufCMessageDescriptor *type = message->descriptor;
    if (type == &google__protobuf__timestamp__descriptor) {
        char buffer[DATE_MOST_BYTES];
        return json_string(date_put(buffer, ms_of_timestamp((const void *)message)).data);
    }
    if (type == &google__protobuf__duration__descriptor) {
        return json_of_duration(ms_of_duration((const void *)message));
    }
    json_t *object = json_object();
    for (const ProtobufCFieldDescriptor *field = type->fields;
         field < type->fields + type->n_fields; field++) {
        const void *place = G_STRUCT_MEMBER_P(message, field->offset);
        if (field->type == PROTOBUF_C_TYPE_BYTES) {
            set_bytes(object, field->name, bytes_of_field(*(const ProtobufCBinaryData *)place));
        } else {
            json_object_set_new(object, field->name,
                                field->label == PROTOBUF_C_LABEL_REPEATED
                                    ? json_of_list(field, message)
                                    : json_of_value(field, place));
        }
    }
    return object;
}

// NOLINTEND(misc-no-recursion)

static void release(void *json) {
    json_decref(json);
}

json_t *json_keep(struct arena *arena, json_t *json) {
    arena_defer(arena, release, json);
    return json;
}

json_t *json_at(json_t *json, const char *path) {
    while (*path) {
        size_t size = strcspn(path, ".");
        json = json_object_getn(json, path, size);
        path += size + (path[size] == '.');
    }
    return json_is_null(json) ? nullptr : json;
}

const char *json_text_at(json_t *json, const char *path) {
    const char *text = json_string_value(json_at(json, path));
    return text ? text : "";
}

int64_t json_number_at(json_t *json, const char *path) {
    return json_integer_value(json_at(json, path));
}

static int append_piece(const char *piece, size_t size, void *out) {
    printable_append_json(out, (struct bytes){piece, size});
    return 0;
}

void json_append(GString *out, const json_t *json, size_t flags) {
    json_dump_callback(json, append_piece, out, flags | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

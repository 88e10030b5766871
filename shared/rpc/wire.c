#include "rpc/wire.h"

#include "base/limits.h"

#include <glib.h>

enum {
    DEEPEST_NESTING = 16,
    SUBSTITUTE = 0x1a,
};

struct walk {
    struct arena *arena;
    size_t fields;
};

static bool take_varint(uint8_t **at, const uint8_t *end, uint64_t *value) {
    *value = 0;
    for (unsigned shift = 0; shift < 64 && *at < end; shift += 7) {
        uint8_t byte = *(*at)++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return true;
        }
    }
    return false;
}

/* Leaves `at` at the payload that follows the tag: `size` bytes of it. */
static bool take_framing(uint8_t **at, const uint8_t *end, uint64_t tag, uint64_t *size) {
    uint64_t ignored = 0;
    switch (tag & 7) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        *size = 0;
        return take_varint(at, end, &ignored);
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        *size = 8;
        return true;
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        *size = 4;
        return true;
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        return take_varint(at, end, size);
    default:
        return false;
    }
}

static bool tame_string(uint8_t *text, size_t size) {
    uint8_t bits = 0;
    for (size_t i = 0; i < size; i++) {
        text[i] = text[i] ? text[i] : SUBSTITUTE;
        bits |= text[i];
    }
    return bits < 0x80 || g_utf8_validate_len((const char *)text, size, nullptr);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_NESTING
static const struct error *walk_message(struct walk *walk, const ProtobufCMessageDescriptor *type,
                                        uint8_t *at, const uint8_t *end, unsigned depth) {
    const struct error *error = nullptr;
    for (uint64_t tag = 0, size = 0; !error && at < end; at += size) {
        if (depth > DEEPEST_NESTING || !take_varint(&at, end, &tag) || tag > UINT32_MAX ||
            !take_framing(&at, end, tag, &size) || size > (size_t)(end - at)) {
            return error_new(walk->arena, REASON_INVALID_ARGUMENT, "not a valid %s", type->name);
        }
        if (++walk->fields > LIMIT_REQUEST_FIELDS) {
            return error_new(walk->arena, REASON_INVALID_ARGUMENT,
                             "the request has over %d fields and items", LIMIT_REQUEST_FIELDS);
        }
        const ProtobufCFieldDescriptor *field =
            (tag & 7) == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED
                ? protobuf_c_message_descriptor_get_field(type, (unsigned)(tag >> 3))
                : nullptr;
        if (field && field->type == PROTOBUF_C_TYPE_MESSAGE) {
            error = walk_message(walk, field->descriptor, at, at + size, depth + 1);
        } else if (field && field->type == PROTOBUF_C_TYPE_STRING && !tame_string(at, size)) {
            error = error_new(walk->arena, REASON_INVALID_ARGUMENT, "%s is not valid UTF-8",
                              field->name);
        }
    }
    return error;
}

const struct error *wire_check(struct arena *arena, const ProtobufCMessageDescriptor *type,
                               uint8_t *data, size_t size) {
    return walk_message(&(struct walk){.arena = arena}, type, data, data + size, 0);
}

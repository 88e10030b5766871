#include "rpc/message.h"

#include "base/clock.h"

enum {
    NANOS_PER_MS = 1'000'000,
    NANOS_PER_SECOND = 1'000'000'000,
};

/* The ranges that the two types document: years 1 to 9999, and 10,000 years. */
constexpr int64_t FIRST_SECOND = -62'135'596'800;
constexpr int64_t LAST_SECOND = 253'402'300'799;
constexpr int64_t LONGEST_SECONDS = 315'576'000'000;

void *message_new(struct arena *arena, const ProtobufCMessageDescriptor *type) {
    void *message = arena_alloc(arena, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

struct bytes message_pack(struct arena *arena, const ProtobufCMessage *message) {
    uint8_t *packed = arena_alloc(arena, protobuf_c_message_get_packed_size(message));
    return (struct bytes){(const char *)packed, protobuf_c_message_pack(message, packed)};
}

static void *allocate(void *arena, size_t size) {
    return arena_alloc(arena, size);
}

static void leave_to_arena(void *, void *) {
}

void *message_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type,
                     struct bytes packed) {
    ProtobufCAllocator allocator = {allocate, leave_to_arena, arena};
    return protobuf_c_message_unpack(type, &allocator, packed.size, (const uint8_t *)packed.data);
}

const struct error *message_check_enum(struct arena *arena, const char *field,
                                       const ProtobufCEnumDescriptor *type, int value) {
    if (protobuf_c_enum_descriptor_get_value(type, value)) {
        return nullptr;
    }
    return error_new(arena, REASON_INVALID_ARGUMENT, "%s is %d, which is no value of %s", field,
                     value, type->name);
}

Google__Protobuf__Timestamp timestamp_of(int64_t ms) {
    Google__Protobuf__Timestamp time = GOOGLE__PROTOBUF__TIMESTAMP__INIT;
    /* Nanos count forward, even before 1970. */
    time.seconds = ms / SECOND_MS - (ms % SECOND_MS < 0);
    time.nanos = (int32_t)(ms - time.seconds * SECOND_MS) * NANOS_PER_MS;
    return time;
}

Google__Protobuf__Timestamp *message_timestamp(struct arena *arena, int64_t ms) {
    Google__Protobuf__Timestamp *time = arena_alloc(arena, sizeof *time);
    *time = timestamp_of(ms);
    return time;
}

Google__Protobuf__Timestamp *message_bound(struct arena *arena, int64_t ms) {
    return ms == EARLIEST_MS || ms == NEVER_MS ? nullptr : message_timestamp(arena, ms);
}

Google__Protobuf__Duration *message_duration(struct arena *arena, int64_t ms) {
    Google__Protobuf__Duration *duration =
        message_new(arena, &google__protobuf__duration__descriptor);
    duration->seconds = ms / SECOND_MS;
    duration->nanos = (int32_t)(ms % SECOND_MS) * NANOS_PER_MS;
    return duration;
}

const struct error *message_read_timestamp(struct arena *arena, const char *field,
                                           const Google__Protobuf__Timestamp *time, int64_t *ms) {
    if (!time) {
        return nullptr;
    }
    if (time->seconds < FIRST_SECOND || time->seconds > LAST_SECOND || time->nanos < 0 ||
        time->nanos >= NANOS_PER_SECOND) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "%s is not a valid timestamp", field);
    }
    *ms = time->seconds * SECOND_MS + time->nanos / NANOS_PER_MS;
    return nullptr;
}

const struct error *message_read_duration(struct arena *arena, const char *field,
                                          const Google__Protobuf__Duration *duration, int64_t *ms) {
    if (!duration) {
        return nullptr;
    }
    if (duration->seconds < 0 || duration->seconds > LONGEST_SECONDS || duration->nanos < 0 ||
        duration->nanos >= NANOS_PER_SECOND) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "%s is negative or not a valid duration",
                         field);
    }
    *ms = duration->seconds * SECOND_MS + duration->nanos / NANOS_PER_MS;
    return nullptr;
}

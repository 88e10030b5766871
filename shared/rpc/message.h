/* protobuf-c messages that live in an arena. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#include "google/protobuf/duration.pb-c.h"
#include "google/protobuf/timestamp.pb-c.h"

/* A message of that type with every field unset. */
void *message_new(struct arena *arena, const ProtobufCMessageDescriptor *type);

struct bytes message_pack(struct arena *arena, const ProtobufCMessage *message);

/* Null if the bytes are not such a message. For a caller's bytes, run wire_check first. */
void *message_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type,
                     struct bytes packed);

/* protobuf-c declares fields mutable, though packing only reads them. */
static inline char *message_string(const char *text) {
    return (char *)text;
}

static inline ProtobufCBinaryData message_bytes(struct bytes bytes) {
    return (ProtobufCBinaryData){.len = bytes.size, .data = (uint8_t *)bytes.data};
}

static inline struct bytes bytes_of_field(ProtobufCBinaryData field) {
    return (struct bytes){(const char *)field.data, field.len};
}

const struct error *message_check_enum(struct arena *arena, const char *field,
                                       const ProtobufCEnumDescriptor *type, int value);

Google__Protobuf__Timestamp timestamp_of(int64_t ms);
Google__Protobuf__Timestamp *message_timestamp(struct arena *arena, int64_t ms);
/* Null for EARLIEST_MS and NEVER_MS. */
Google__Protobuf__Timestamp *message_bound(struct arena *arena, int64_t ms);
Google__Protobuf__Duration *message_duration(struct arena *arena, int64_t ms);

/* These round down to the millisecond. An unset field leaves `ms` as it is. */
const struct error *message_read_timestamp(struct arena *arena, const char *field,
                                           const Google__Protobuf__Timestamp *time, int64_t *ms);
const struct error *message_read_duration(struct arena *arena, const char *field,
                                          const Google__Protobuf__Duration *duration, int64_t *ms);

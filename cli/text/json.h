/* Messages as JSON, with the fields' own names. Times are RFC 3339 and durations "1.5s". Bytes are
 * text if they can be, and otherwise in a field whose name ends in _base64. */
#pragma once

#include "rpc/message.h"

#include <jansson.h>

json_t *json_of_message(const ProtobufCMessage *message);

/* With anything that is not UTF-8 replaced. */
json_t *json_of_text(const char *text);

/* Leaves the reference to the arena. */
json_t *json_keep(struct arena *arena, json_t *json);

/* By a path such as "view.total". An empty one is `json` itself. Null if there is none. */
json_t *json_at(json_t *json, const char *path);

/* These give "" and 0 if there is none. */
const char *json_text_at(json_t *json, const char *path);
int64_t json_number_at(json_t *json, const char *path);

void json_append(GString *out, const json_t *json, size_t flags);

static inline bool bytes_are_text(struct bytes bytes) {
    return bytes.size == 0 || g_utf8_validate_len(bytes.data, bytes.size, nullptr);
}

static inline int64_t ms_of_timestamp(const Google__Protobuf__Timestamp *time) {
    return time->seconds * 1000 + time->nanos / 1'000'000;
}

static inline int64_t ms_of_duration(const Google__Protobuf__Duration *duration) {
    return duration->seconds * 1000 + duration->nanos / 1'000'000;
}

/* Messages and errors in gRPC's containers. Private to this directory. */
#pragma once

#include "rpc/message.h"

#include <grpc/grpc.h>

grpc_byte_buffer *payload_pack(const ProtobufCMessage *message);

/* Copies the buffer's bytes into the arena, and destroys it. */
struct bytes payload_take(struct arena *arena, grpc_byte_buffer *buffer);

/* The trailer that carries the error's google.rpc.ErrorInfo. The caller unrefs its value. */
grpc_metadata payload_error_trailer(struct arena *arena, const struct error *error);

/* The error that a server sent, or that the transport reports. */
const struct error *payload_read_error(struct arena *arena, grpc_status_code code,
                                       grpc_slice message, const grpc_metadata_array *trailers);

/* By pointer, because a small slice holds its bytes inside the struct. */
static inline struct bytes bytes_of_slice(const grpc_slice *slice) {
    return (struct bytes){(const char *)GRPC_SLICE_START_PTR(*slice), GRPC_SLICE_LENGTH(*slice)};
}

#include "rpc/payload.h"

#include "google/rpc/error_details.pb-c.h"
#include "google/rpc/status.pb-c.h"

#include <grpc/byte_buffer.h>
#include <grpc/byte_buffer_reader.h>

static const char details_key[] = "grpc-status-details-bin";
static const char error_info_url[] = "type.googleapis.com/google.rpc.ErrorInfo";

static grpc_slice pack_slice(const ProtobufCMessage *message) {
    grpc_slice slice = grpc_slice_malloc(protobuf_c_message_get_packed_size(message));
    protobuf_c_message_pack(message, GRPC_SLICE_START_PTR(slice));
    return slice;
}

grpc_byte_buffer *payload_pack(const ProtobufCMessage *message) {
    grpc_slice slice = pack_slice(message);
    grpc_byte_buffer *buffer = grpc_raw_byte_buffer_create(&slice, 1);
    grpc_slice_unref(slice);
    return buffer;
}

struct bytes payload_take(struct arena *arena, grpc_byte_buffer *buffer) {
    size_t size = grpc_byte_buffer_length(buffer);
    char *data = arena_alloc(arena, size + 1);
    char *end = data;
    grpc_byte_buffer_reader reader;
    grpc_byte_buffer_reader_init(&reader, buffer);
    for (grpc_slice *slice = nullptr; grpc_byte_buffer_reader_peek(&reader, &slice);) {
        end = mempcpy(end, GRPC_SLICE_START_PTR(*slice), GRPC_SLICE_LENGTH(*slice));
    }
    grpc_byte_buffer_reader_destroy(&reader);
    grpc_byte_buffer_destroy(buffer);
    return (struct bytes){data, size};
}

grpc_metadata payload_error_trailer(struct arena *arena, const struct error *error) {
    Google__Rpc__ErrorInfo info = GOOGLE__RPC__ERROR_INFO__INIT;
    info.reason = message_string(error_reason_name(error->reason));
    info.domain = message_string("rankfeed");

    Google__Protobuf__Any detail = GOOGLE__PROTOBUF__ANY__INIT;
    detail.type_url = message_string(error_info_url);
    detail.value = message_bytes(message_pack(arena, &info.base));

    Google__Rpc__Status status = GOOGLE__RPC__STATUS__INIT;
    status.code = (int32_t)error->code;
    status.message = message_string(error->message);
    status.n_details = 1;
    status.details = (Google__Protobuf__Any *[]){&detail};
    return (grpc_metadata){.key = grpc_slice_from_static_string(details_key),
                           .value = pack_slice(&status.base)};
}

static const char *find_reason(struct arena *arena, const grpc_metadata_array *trailers) {
    for (size_t i = 0; i < trailers->count; i++) {
        if (grpc_slice_str_cmp(trailers->metadata[i].key, details_key) != 0) {
            continue;
        }
        const Google__Rpc__Status *status = message_unpack(
            arena, &google__rpc__status__descriptor, bytes_of_slice(&trailers->metadata[i].value));
        if (status && status->n_details > 0) {
            const Google__Rpc__ErrorInfo *info =
                message_unpack(arena, &google__rpc__error_info__descriptor,
                               bytes_of_field(status->details[0]->value));
            return info ? info->reason : "";
        }
    }
    return "";
}

const struct error *payload_read_error(struct arena *arena, grpc_status_code code,
                                       grpc_slice message, const grpc_metadata_array *trailers) {
    enum reason of_transport =
        code == GRPC_STATUS_DEADLINE_EXCEEDED ? REASON_DEADLINE_EXCEEDED : REASON_PEER_UNAVAILABLE;
    struct error *error = ARENA_NEW(arena, struct error, 1);
    error->code = (unsigned)code < CODES ? (enum code)code : CODE_UNKNOWN;
    error->reason = error_reason_named(find_reason(arena, trailers), of_transport);
    error->message = bytes_copy(arena, bytes_of_slice(&message)).data;
    return error;
}

#include "rpc/outbox.h"

#include "base/limits.h"

#include <grpc/byte_buffer.h>

static void stop_counting(struct parcel *parcel) {
    struct outbox *outbox = g_steal_pointer(&parcel->outbox);
    if (outbox) {
        g_queue_unlink(&outbox->parcels, &parcel->link);
        outbox->bytes -= parcel->bytes;
    }
}

void outbox_add(struct outbox *outbox, struct parcel *parcel, grpc_call *call,
                grpc_byte_buffer *message) {
    while (outbox->bytes > LIMIT_UNSENT_BYTES) {
        struct parcel *oldest = outbox->parcels.head->data;
        stop_counting(oldest);
        grpc_call_cancel(oldest->call, nullptr);
    }
    *parcel = (struct parcel){message, call, outbox, grpc_byte_buffer_length(message),
                              .link.data = parcel};
    g_queue_push_tail_link(&outbox->parcels, &parcel->link);
    outbox->bytes += parcel->bytes;
}

void parcel_clear(struct parcel *parcel) {
    stop_counting(parcel);
    grpc_byte_buffer_destroy(g_steal_pointer(&parcel->message));
}

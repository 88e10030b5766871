/* The replies that gRPC has yet to send. It would keep any amount for callers who do not read, so
 * past a limit the call that has waited longest is cancelled. Zeroed, it is empty. */
#pragma once

#include <glib.h>
#include <grpc/grpc.h>

struct outbox {
    GQueue parcels;
    size_t bytes;
};

struct parcel {
    grpc_byte_buffer *message;
    grpc_call *call;
    struct outbox *outbox; /* Null unless it is counted there. */
    size_t bytes;
    GList link;
};

/* The parcel takes the message. */
void outbox_add(struct outbox *outbox, struct parcel *parcel, grpc_call *call,
                grpc_byte_buffer *message);

/* Once it has been sent, or has failed. A zeroed parcel is ignored, and it leaves one. */
void parcel_clear(struct parcel *parcel);

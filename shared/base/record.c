#include "base/record.h"

#include <glib.h>
#include <pb_decode.h>
#include <pb_encode.h>

struct bytes record_encode(struct arena *arena, const pb_msgdesc_t *type, const void *record) {
    enum { LARGEST_RECORD = 1024 };
    pb_byte_t buffer[LARGEST_RECORD];
    pb_ostream_t stream = pb_ostream_from_buffer(buffer, sizeof buffer);
    if (!pb_encode(&stream, type, record)) {
        g_error("cannot encode a record: %s", PB_GET_ERROR(&stream));
    }
    return bytes_copy(arena, (struct bytes){(const char *)buffer, stream.bytes_written});
}

bool record_decode(struct bytes encoded, const pb_msgdesc_t *type, void *record) {
    pb_istream_t stream = pb_istream_from_buffer((const pb_byte_t *)encoded.data, encoded.size);
    return pb_decode(&stream, type, record);
}

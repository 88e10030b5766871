#include "base/check.h"

#include "base/limits.h"

#include <glib.h>

const char *check_id_fault(struct bytes id) {
    if (id.size == 0) {
        return "is empty";
    }
    if (id.size > LIMIT_ID_BYTES) {
        return "is longer than 128 bytes";
    }
    const uint8_t *data = (const uint8_t *)id.data;
    bool ascii = true;
    for (size_t i = 0; i < id.size; i++) {
        bool c1_control = data[i] == 0xc2 && i + 1 < id.size && (data[i + 1] & 0xe0) == 0x80;
        if (data[i] < 0x20 || data[i] == 0x7f || c1_control) {
            return "contains a control character";
        }
        ascii &= data[i] < 0x80;
    }
    return ascii || g_utf8_validate_len(id.data, id.size, nullptr) ? nullptr : "is not valid UTF-8";
}

const struct error *check_id(struct arena *arena, const char *field, const char *id) {
    const char *fault = check_id_fault(bytes_of(id));
    return fault ? error_new(arena, REASON_INVALID_ARGUMENT, "%s %s", field, fault) : nullptr;
}

const struct error *check_optional_id(struct arena *arena, const char *field, const char *id) {
    return *id ? check_id(arena, field, id) : nullptr;
}

const struct error *check_ids(struct arena *arena, const char *field, char *const *ids,
                              size_t count, size_t limit) {
    const struct error *error = check_count(arena, field, count, limit);
    for (size_t i = 0; !error && i < count; i++) {
        const char *fault = check_id_fault(bytes_of(ids[i]));
        if (fault) {
            error = error_new(arena, REASON_INVALID_ARGUMENT, "%s[%zu] %s", field, i, fault);
        }
    }
    return error;
}

const struct error *check_count(struct arena *arena, const char *field, size_t count,
                                size_t limit) {
    if (count > limit) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "%s has %zu items; the limit is %zu",
                         field, count, limit);
    }
    return nullptr;
}

const struct error *check_page_size(struct arena *arena, int32_t asked, size_t usual, size_t limit,
                                    size_t *size) {
    *size = asked > 0 ? MIN((size_t)asked, limit) : usual;
    return asked < 0 ? error_new(arena, REASON_INVALID_ARGUMENT, "page_size is negative") : nullptr;
}

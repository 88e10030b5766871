#include "rpc/page_token.h"

#include "base/record.h"

#include <glib.h>

enum {
    CHECKSUM_SIZE = 6,
    LONGEST_SEALED = CHECKSUM_SIZE + PageToken_size,
    LONGEST_TEXT = (LONGEST_SEALED / 3 + 1) * 4,
};

static char *seal(struct arena *arena, struct bytes_list scope, struct bytes record) {
    uint64_t checksum = bytes_hash(record, 0);
    for (size_t i = 0; i < scope.count; i++) {
        checksum = bytes_hash(scope.items[i], checksum);
    }
    struct bytes sealed =
        bytes_join(arena, BYTES_LIST(bytes_of_number(arena, checksum, CHECKSUM_SIZE), record));
    char *text = g_base64_encode((const guchar *)sealed.data, sealed.size);
    arena_defer(arena, g_free, text);
    return text;
}

char *page_token_write(struct arena *arena, struct bytes_list scope, const PageToken *token) {
    return seal(arena, scope, record_encode(arena, PageToken_fields, token));
}

const struct error *page_token_read(struct arena *arena, struct bytes_list scope, const char *text,
                                    PageToken *token) {
    *token = (PageToken)PageToken_init_zero;
    if (!*text) {
        return nullptr;
    }
    size_t size = 0;
    g_autofree char *sealed =
        strlen(text) <= LONGEST_TEXT ? (char *)g_base64_decode(text, &size) : nullptr;
    if (size < CHECKSUM_SIZE) {
        return page_token_refusal(arena);
    }
    struct bytes record = {sealed + CHECKSUM_SIZE, size - CHECKSUM_SIZE};
    if (strcmp(seal(arena, scope, record), text) != 0 ||
        !record_decode(record, PageToken_fields, token)) {
        return page_token_refusal(arena);
    }
    return nullptr;
}

const struct error *page_token_refusal(struct arena *arena) {
    return error_new(arena, REASON_INVALID_PAGE_TOKEN,
                     "page_token is damaged, or came from a request with other arguments");
}

PageToken page_token_at(struct bytes key) {
    PageToken token = PageToken_init_zero;
    g_assert(key.size <= sizeof token.key.bytes);
    memcpy(token.key.bytes, key.data, key.size);
    token.key.size = (pb_size_t)key.size;
    return token;
}

/* Opaque page tokens. They hold a sort key and no server state, so they work on any replica and
 * after restarts. A checksum ties each to the listing that gave it. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#include "rankfeed/store/v1/records.pb.h"

/* `scope` names the listing: the method, and the arguments that must stay the same. */
char *page_token_write(struct arena *arena, struct bytes_list scope, const PageToken *token);

/* An empty `text` gives a zeroed token. */
const struct error *page_token_read(struct arena *arena, struct bytes_list scope, const char *text,
                                    PageToken *token);

const struct error *page_token_refusal(struct arena *arena);

PageToken page_token_at(struct bytes key);

static inline struct bytes page_token_key(const PageToken *token) {
    return (struct bytes){(const char *)token->key.bytes, token->key.size};
}

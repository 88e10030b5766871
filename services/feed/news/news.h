/* Something that every replica must hear of. Encoded, it begins the id of the job that sees to it.
 *
 *     kind:1  reference:13
 */
#pragma once

#include "feed/ref.h"

enum { NEWS_SIZE = 1 + REF_SIZE };

/* As in the scripts. */
enum news_kind {
    NEWS_PUSHED = 'p',  /* The post is in every inbox. */
    NEWS_PULLED = 'P',  /* The post is stored, and readers must ask its author from now on. */
    NEWS_REVISED = 'r', /* The post has been edited or deleted. */
    NEWS_ERASED = 'e',  /* The author has been. */
    NEWS_READER =
        'u', /* In place of an author, the user_hash of one whose feed has more authors. */
};

struct news {
    enum news_kind kind;
    struct ref ref;
};

static inline void news_put(char *out, struct news news) {
    out[0] = (char)news.kind;
    ref_put(out + 1, news.ref);
}

static inline struct bytes news_encode(struct arena *arena, struct news news) {
    char *encoded = arena_alloc(arena, NEWS_SIZE);
    news_put(encoded, news);
    return (struct bytes){encoded, NEWS_SIZE};
}

static inline const char *news_ref_in(struct bytes encoded) {
    return encoded.data + 1;
}

/* From the front of the bytes. */
static inline bool news_decode(struct bytes encoded, struct news *news) {
    if (encoded.size < NEWS_SIZE) {
        return false;
    }
    *news = (struct news){(enum news_kind)encoded.data[0], ref_get(news_ref_in(encoded))};
    return true;
}

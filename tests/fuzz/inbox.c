/* An inbox's list, whose elements each follow their size, and the feed's other stored forms. */
#include "fuzz.h"

#include "feed/graph/edge.h"
#include "feed/inbox/inbox.h"
#include "feed/news/news.h"

enum { INBOX_SIZE = 5 };

void fuzz(struct arena *arena, struct bytes input) {
    news_decode(input, &(struct news){});
    edge_decode(input, &(struct edge){});
    edge_read(&(struct edge){}, input);

    struct reply list = {REPLY_ARRAY, .items = ARENA_NEW(arena, struct reply, input.size)};
    while (input.size > 0) {
        size_t size = take_byte(&input);
        size = MIN(size, input.size);
        char *exact = g_memdup2(input.data, size);
        arena_defer(arena, g_free, exact);
        list.items[list.count++] = (struct reply){REPLY_STRING, .text = {size ? exact : "", size}};
        input = bytes_after(input, size);
    }
    struct inbox inbox;
    if (inbox_parse(arena, &list, &inbox)) {
        inbox_compact(arena, &inbox, INBOX_SIZE);
        list.items[1].text = inbox_encode(arena, &inbox);
        list.count = INBOX_FIXED_ELEMENTS;
        g_assert(inbox_parse(arena, &list, &inbox));
    }
}

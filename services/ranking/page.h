/* A window of a screen as entries, with the tokens that lead on from it. */
#pragma once

#include "ranking/screen.h"
#include "rpc/page_token.h"

#include "rankfeed/v1/ranking.pb-c.h"

struct page {
    struct window window;
    PageToken arguments; /* What the tokens are tied to. */

    char *next_token;
    char *previous_token;
};

uint32_t page_hash_names(const char *viewer_id, char *const *live_ids, size_t live_count);

/* Finds the window that the request's token or start asks for. */
const struct error *page_locate(const struct screen *screen,
                                const Rankfeed__V1__ListEntriesRequest *request, size_t size,
                                struct page *page);

/* Fills in the page's tokens, and the response's entries. */
const struct error *page_fill(const struct screen *screen, struct page *page,
                              ProtobufCMessage *response);

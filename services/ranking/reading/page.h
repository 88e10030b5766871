/* A window of a board or of a group as entries, with the tokens that lead on from it. */
#pragma once

#include "ranking/reading/entry.h"
#include "ranking/reading/read.h"

#include "rankfeed/v1/ranking.pb-c.h"

struct page {
    /* What the tokens are tied to. */
    uint32_t named_members;
    uint32_t start;

    struct entries entries;
    char *next_token;
    char *previous_token;
};

uint32_t page_hash_names(const struct read_request *request);

/* Puts in the screen's question the anchor that the request's token or start asks for. */
const struct error *page_locate(struct read *read, const Rankfeed__V1__ListEntriesRequest *request,
                                struct page *page);

/* Asks the screen's question, and fills in the page. */
const struct error *page_read(struct read *read, struct page *page);

/* Page tokens, a poller's progress, post ids and the file of bearer tokens. */
#include "fuzz.h"

#include "base/record.h"
#include "feed/reading/progress.h"
#include "rpc/page_token.h"
#include "security/tokens.h"

void fuzz(struct arena *arena, struct bytes input) {
    const char *text = bytes_copy(arena, input).data;
    PageToken token;
    page_token_read(arena, BYTES_NONE, text, &token);
    if (record_decode(input, PageToken_fields, &token)) {
        PageToken again;
        g_assert(!page_token_read(arena, BYTES_NONE, page_token_write(arena, BYTES_NONE, &token),
                                  &again));
        g_assert(bytes_equal(page_token_key(&token), page_token_key(&again)));
    }
    struct progress progress;
    if (progress_decode(input, &progress)) {
        struct pending pending = {(struct ref[]){{1, 1}, {2, 1}, {3, 1}}, (bool[3]){}, 3};
        progress_recognize(&progress, pending);
        progress_encode(arena, &progress);
    }
    ref_to_id(arena, ref_of_id(text));
    struct tokens tokens;
    if (!tokens_parse(arena, (struct bytes){text, input.size}, &tokens)) {
        tokens_role_of(tokens, input);
        for (size_t i = 0; i < tokens.count; i++) {
            g_assert(tokens_role_of(tokens, tokens.at[i].secret) != ROLE_STRANGER);
        }
    }
}

/* What the read methods' requests have in common, made into a screen. */
#pragma once

#include "ranking/reading/screen.h"
#include "rpc/page_token.h"

/* A null id is an empty one. */
struct read_request {
    const char *board_id;
    const Google__Protobuf__Timestamp *at;
    int64_t min_version;
    bool require_final;

    const char *viewer_id; /* The screen's first named member, if any. */
    const char *others_field;
    char *const *others;
    size_t other_count;
    const char *group_id;

    const char *token; /* With `at` unset, it names the period. */
    bool exports;      /* Its tokens are not those of a page. */
};

struct read {
    struct screen screen;
    struct live_row **group; /* Null without a `group_id`. */
    size_t group_size;
    struct bytes scope[3]; /* What its tokens are good for. */
    PageToken token;
};

const struct error *read_open(struct boards *boards, struct arena *arena,
                              const struct read_request *request, struct read *read);

/* A token for the read's edition. */
char *read_write_token(const struct read *read, struct arena *arena, PageToken *token);

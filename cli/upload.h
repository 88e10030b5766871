/* Many scores or follows, sent in batches. They are first set aside in temporary files, so that
 * a whole input can be checked before anything is written, in constant memory. */
#pragma once

#include "cli/cli.h"

struct upload;

struct upload_row {
    size_t line;
    struct bytes id;        /* A member, or a follower. Both ids must be valid. */
    struct bytes target_id; /* For a follow. */
    int64_t score;
};

const struct error *upload_new(struct arena *arena, struct upload **upload);
void upload_add(struct upload *upload, struct upload_row row);
size_t upload_count(const struct upload *upload);

/* Rows with one id are applied in order. A row that is refused is reported, and the rest go on.
 * Nothing is sent twice, because an ADD would then count twice. */
const struct error *upload_scores(struct upload *upload, struct cli *cli, const char *board_id);
const struct error *upload_follows(struct upload *upload, struct cli *cli);

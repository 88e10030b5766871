/* One submitted score, from its request to its outcome. */
#pragma once

#include "ranking/boards/edition.h"

#include "rankfeed/v1/ranking.pb-c.h"

struct submission {
    struct edition edition;
    struct score_write write;
};

/* Checks the request, and readies the edition that it is for. That is `last`'s if it can be. */
const struct error *submission_prepare(struct submission *submission, struct boards *boards,
                                       struct arena *arena,
                                       const Rankfeed__V1__SubmitScoreRequest *request,
                                       int64_t now_ms, const struct edition *last);

void submission_start(struct submission *submission);

/* Must follow the start. A repeat of a write to another period moves to that edition. */
const struct error *submission_finish(struct submission *submission);

/* What the handlers of SourceService share. */
#pragma once

#include "ranking/rollups/plan.h"
#include "rpc/server.h"

const struct error *source_read_subject(struct arena *arena, ProtobufCBinaryData field,
                                        struct subject *subject);

/* `edition->board` is null if the subject's board is gone. */
const struct error *source_open(struct rpc_call *call, ProtobufCBinaryData field, enum trust trust,
                                struct subject *subject, struct edition *edition);

/* An edition's plan is empty unless it is a rollup's. */
const struct error *source_plan(const struct edition *edition, struct arena *arena,
                                struct plan *plan);

/* The share's periods that end after `from_ms`, are in the source's event, and are not final. */
struct labels;
const struct error *source_unfinal_periods(const struct share *share, struct arena *arena,
                                           int64_t from_ms, struct labels *labels);

/* The last end among the plan's periods that have neither ended nor been finalized, or 0. */
const struct error *source_open_until(const struct plan *plan, struct arena *arena, int64_t *ms);

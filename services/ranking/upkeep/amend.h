/* Creating, updating and deleting boards. A rollup and its sources change together or not at all,
 * so no race leaves one that the rules would refuse. */
#pragma once

#include "ranking/boards/boards.h"

#include "google/protobuf/field_mask.pb-c.h"

const struct error *amend_create(struct boards *boards, struct arena *arena,
                                 const Rankfeed__V1__Board *given, struct board **created);

const struct error *amend_update(struct boards *boards, struct arena *arena,
                                 const Rankfeed__V1__Board *given,
                                 const Google__Protobuf__FieldMask *mask, struct board **updated);

const struct error *amend_delete(struct boards *boards, struct arena *arena, const char *board_id);

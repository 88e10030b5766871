/* Checking a definition by itself. rollup_rules.h checks it against other boards. */
#pragma once

#include "base/error.h"

#include "google/protobuf/field_mask.pb-c.h"
#include "rankfeed/v1/board.pb-c.h"

/* A copy with the defaults filled in, such that equal definitions have equal bytes. */
const struct error *definition_complete(struct arena *arena, const Rankfeed__V1__Board *given,
                                        Rankfeed__V1__Board **definition);

/* The same of `current`, with the fields that the mask names taken from `given`. */
const struct error *definition_update(struct arena *arena, const Rankfeed__V1__Board *current,
                                      const Rankfeed__V1__Board *given,
                                      const Google__Protobuf__FieldMask *mask,
                                      Rankfeed__V1__Board **definition);

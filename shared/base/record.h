/* Small stored records, encoded with nanopb. */
#pragma once

#include "base/bytes.h"

#include <pb.h>

struct bytes record_encode(struct arena *arena, const pb_msgdesc_t *type, const void *record);
bool record_decode(struct bytes encoded, const pb_msgdesc_t *type, void *record);

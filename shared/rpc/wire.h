/* What protobuf-c does not check, in one pass over the encoded bytes of any message. */
#pragma once

#include "base/error.h"

#include <protobuf-c/protobuf-c.h>

/* Refuses broken framing, strings that are not UTF-8, deep nesting and too many fields.
 *
 * protobuf-c would end a string at a NUL, making two ids one. So each NUL in a string is
 * overwritten with another control character, which the check on that field then refuses. In a
 * batch, that fails the one item. */
const struct error *wire_check(struct arena *arena, const ProtobufCMessageDescriptor *type,
                               uint8_t *data, size_t size);

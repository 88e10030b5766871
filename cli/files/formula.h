/* A spreadsheet runs a cell that begins with = + - or @, unless an apostrophe comes first. One that
 * expects another delimiter also begins a cell after a semicolon, a tab or a line break. */
#pragma once

#include "base/bytes.h"

void formula_escape(GString *out, struct bytes text);

/* The exact reverse, in place. A NUL follows the result, as it must `text`. */
struct bytes formula_unescape(struct bytes text);

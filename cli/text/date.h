/* Times as people write them. One without an offset is in the zone that is given, and a day or a
 * month alone is its first instant. */
#pragma once

#include "base/bytes.h"
#include "cli/text/reading.h"

/* Of a date such as 01/02/2026. */
enum date_order { DAY_FIRST, MONTH_FIRST };

/* Gives milliseconds. `format` is null, or strptime's for the date. A time of day may follow it. */
struct reading date_read(const char *text, GTimeZone *zone, enum date_order order,
                         const char *format);

/* Also "now", "yesterday 18:00", "3 days ago", "in 2h" and "last week". */
struct reading date_read_typed(const char *text, GTimeZone *zone, int64_t now_ms);

enum { DATE_MOST_BYTES = 64 };

/* RFC 3339 in UTC. Returns what it wrote at `out`, which is followed by a NUL. */
struct bytes date_put(char *out, int64_t ms);

GTimeZone *date_local_zone();

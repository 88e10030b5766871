/* Passes a final's rows on their way into a base: drops the disqualified, takes the ids off the
 * erased, and sums up the ranks and scores. */
#pragma once

#include "scheduler/build.h"
#include "scheduler/edition.h"
#include "snapshot/requests.h"

struct final_rows;

/* It is freed with `arena`. `erasing` is as in snapshot/requests.h. */
struct final_rows *final_rows_new(struct arena *arena, const struct edition *edition,
                                  struct bytes erasing, struct bytes_list disqualified);

struct row_filter final_rows_filter(struct final_rows *rows);

/* After the last row: sets the checksum. */
void final_rows_seal(struct final_rows *rows, Seal *seal);

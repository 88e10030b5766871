/* Passes a final's rows on their way into a base: drops the disqualified, takes the ids off the
 * erased, and sums up the ranks and scores. */
#pragma once

#include "scheduler/edition.h"
#include "snapshot/requests.h"

struct final_rows;

/* It is freed with `arena`. `erasing` is as in snapshot/requests.h. */
struct final_rows *final_rows_new(struct arena *arena, const struct edition *edition,
                                  struct bytes erasing, struct bytes_list disqualified);

/* Takes the next rows in order, and returns how many it leaves. It may run off the loop. */
size_t final_rows_pass(struct final_rows *rows, struct row *given, size_t count);

/* After the last row: sets the checksum. */
void final_rows_seal(struct final_rows *rows, Seal *seal);

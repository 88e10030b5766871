/* The target's side of edges. Each edge gets the next seat, and seats are kept in pages, which
 * spread over the shards, so no key grows with an author's fame. A seat is taken once and given up
 * once, so those two may come in any order, and any number of times. Only after a Cluster's
 * failover can two edges have one seat.
 *
 *     author:N                hash: "seats" and a relation's number -> how many have been given out
 *                                   "followers" -> the sum of their pages' tallies
 *     followers:N.PAGE        hash, used as a set: seat in the page:2  user's id. Also muters:
 *                             and blockers:
 *     followers:N.PAGE:left   bitmap: the seats that have been given up
 *     tally:N.PAGE/100        hash: page -> revision:2  size:2. For the first 100, it is author:N
 */
#pragma once

#include "feed/graph/edge.h"

/* So that by default Redis keeps a page packed. */
enum { SEATS_PER_PAGE = 500 };

enum seat_refusal {
    SEAT_TARGET_GONE = -1,
    SEAT_BLOCKED = -2,
    SEAT_TOO_MANY = -3,
    SEAT_TARGET_CHANGING = -4, /* There is an edge to another user who has had the id. */
    SEAT_LEFT = -5,
};

static inline uint64_t seats_pages(uint64_t seats) {
    return (seats + SEATS_PER_PAGE - 1) / SEATS_PER_PAGE;
}

enum { SEAT_IN_PAGE_SIZE = 2 };

/* These read a field of a page. */
static inline struct bytes seats_occupant(struct bytes field) {
    return bytes_after(field, MIN(SEAT_IN_PAGE_SIZE, field.size));
}

static inline uint64_t seats_place_in_page(struct bytes field) {
    return bytes_get_number(field.data, MIN(SEAT_IN_PAGE_SIZE, field.size)) % SEATS_PER_PAGE;
}

struct bytes seats_field(struct arena *arena, enum relation relation);
struct bytes seats_page_key(struct arena *arena, enum relation relation, uint64_t author,
                            uint64_t page);

/* Each edge's reply is its seat, or a refusal. */
void seats_reserve(struct redis *redis, struct arena *arena, struct edge *edges, size_t count);

/* Takes or gives up each edge's seat. Its reply is 0, or a refusal that has arisen since. */
void seats_update(struct redis *redis, struct arena *arena, struct edge *edges, size_t count);

/* Deletes a page of an author who has been erased. */
const struct error *seats_delete_page(struct redis *redis, struct arena *arena,
                                      enum relation relation, uint64_t author, uint64_t page);

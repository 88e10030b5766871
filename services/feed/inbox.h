/* An inbox is a cache of one reader's feed. It promises this much: it holds every delivered post
 * that is newer than its floor and by an author that it covers. Anything else is pulled.
 *
 * In Redis it is a list. The first element is a random generation, new with each compaction, and
 * the second is the compacted state:
 *
 *     renewed at:6  complete:1  floor:13  author count:2  authors  refs, newest first
 *
 * Writers only append, with RPUSHX, so they never create an inbox: either a reference, in any
 * order and perhaps twice, or a bare author number, which says that the reader has followed or
 * unfollowed that author and the inbox no longer covers them. This file does no I/O. */
#pragma once

#include "feed/ref.h"
#include "redis/redis.h"

enum { INBOX_FIXED_ELEMENTS = 2 };

struct inbox {
    struct bytes generation;
    int64_t renewed_ms; /* When a reader last put off its expiry. */
    bool complete;      /* It covers exactly the reader and those the reader follows. */
    struct ref floor;   /* The newest post evicted, not the oldest kept: they come out of order. */
    struct author_set authors;

    struct bytes packed;
    bool packed_has_strays; /* Posts by authors no longer covered. */
    struct ref *arrivals;
    size_t arrival_count;
    size_t appended; /* Elements after the state. */
};

/* From the whole list. False if there is none, or it is damaged. */
bool inbox_parse(struct arena *arena, const struct reply *list, struct inbox *inbox);

struct selection inbox_select(struct arena *arena, const struct inbox *inbox, struct ref before,
                              size_t room);

/* Makes these the inbox's posts, and evicts past `size`. The selection needs room for one more. */
void inbox_refill(struct arena *arena, struct inbox *inbox, const struct selection *selection,
                  size_t size);

/* Folds the arrivals in. */
void inbox_compact(struct arena *arena, struct inbox *inbox, size_t size);

/* The state. There must be no arrivals. */
struct bytes inbox_encode(struct arena *arena, const struct inbox *inbox);

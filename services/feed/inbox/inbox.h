/* An inbox is a cache of one reader's feed. It promises this much: it holds every pushed post that
 * has been delivered, is newer than its floor, and is by an author that it covers. Anything else
 * is pulled.
 *
 * In Redis it is a list. The first element is a random generation, new with each compaction, and
 * the second is the compacted state:
 *
 *     renewed at:6  complete:1  floor:13  reader:6  author count:2  authors
 *     (stamp:7  index of the author:2) for each post, newest first
 *
 * Writers only append, with RPUSHX, so they never create an inbox: either references, in any
 * order and perhaps twice, or a bare author number, which says that the reader's relation to that
 * author has changed and the inbox no longer covers them. This file does no I/O. */
#pragma once

#include "feed/authors.h"
#include "feed/selection.h"

enum { INBOX_FIXED_ELEMENTS = 2 };

struct inbox {
    struct bytes generation;
    int64_t renewed_ms; /* When a reader last put off its expiry. */
    bool complete;      /* It covers exactly the authors of the reader's feed. */
    struct ref floor;   /* The newest post evicted, not the oldest kept: they come out of order. */
    uint64_t reader;    /* The reader's own author number, if any. */
    struct author_set authors;

    struct bytes packed;
    struct author_set packed_authors; /* Some may no longer be covered. */
    struct ref *arrivals;
    size_t arrival_count;
    size_t appended; /* Elements after the state. */
};

/* From the whole list. False if there is none, or it is damaged. */
bool inbox_parse(struct arena *arena, const struct reply *list, struct inbox *inbox);

/* Fills a selection that is empty. */
void inbox_select(struct arena *arena, const struct inbox *inbox, struct selection *selection);

/* Its newest `size` posts, and one more. */
struct selection inbox_select_all(struct arena *arena, const struct inbox *inbox, size_t size);

/* Makes such a selection the inbox's posts. It must cover their authors. */
void inbox_refill(struct arena *arena, struct inbox *inbox, const struct selection *selection);

/* Folds the arrivals in, and evicts past `size`. */
void inbox_compact(struct arena *arena, struct inbox *inbox, size_t size);

/* The state, after a refill. */
struct bytes inbox_encode(struct arena *arena, const struct inbox *inbox);

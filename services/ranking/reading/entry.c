#include "ranking/reading/entry.h"

#include "base/limits.h"
#include "ranking/editions/rows.h"

#include <stdlib.h>

struct entries entries_in_window(const struct screen *screen) {
    const struct answer *answer = &screen->answer;
    struct entries entries = {arena_alloc(screen->arena, answer->window.count * sizeof *entries.at),
                              answer->window.count};
    struct ranker ranker =
        ranker_from(screen->edition.board->store.ties, answer->window.first, answer->first_rank);
    for (size_t i = 0; i < entries.count; i++) {
        entries.at[i] =
            (struct entry){&answer->rows[i], .rank = ranker_next(&ranker, &answer->rows[i])};
    }
    return entries;
}

static int compare_entries(const void *a, const void *b) {
    return row_compare(((const struct entry *)a)->row, ((const struct entry *)b)->row);
}

struct entries entries_of_group(const struct screen *screen, struct live_row *const *members,
                                size_t count) {
    struct entries entries = {arena_alloc(screen->arena, count * sizeof *entries.at), 0};
    for (size_t i = 0; i < count; i++) {
        if (members[i]->exists) {
            entries.at[entries.count++] = entry_of(members[i]);
        }
    }
    qsort(entries.at, entries.count, sizeof *entries.at, compare_entries);
    struct ranker ranker = ranker_from(screen->edition.board->store.ties, 0, 1);
    for (size_t i = 0; i < entries.count; i++) {
        entries.at[i].group_rank = ranker_next(&ranker, entries.at[i].row);
    }
    return entries;
}

const struct error *entries_add_metadata(const struct screen *screen, struct entries entries) {
    struct live_row *rows = ARENA_NEW(screen->arena, struct live_row, entries.count);
    struct bytes *metadata = ARENA_NEW(screen->arena, struct bytes, entries.count);
    for (size_t i = 0; i < entries.count; i++) {
        rows[i].row.member = entries.at[i].row->member;
    }
    const struct error *error =
        edition_metadata(&screen->edition, screen->arena, rows, metadata, entries.count);
    size_t size = 0;
    for (size_t i = 0; i < entries.count; i++) {
        entries.at[i].metadata = metadata[i];
        size += metadata[i].size;
    }
    if (size > LIMIT_REPLY_METADATA_BYTES) {
        return error_new(screen->arena, REASON_LIMIT_REACHED,
                         "with_metadata would give over 2 MiB of it; name fewer members");
    }
    return error;
}

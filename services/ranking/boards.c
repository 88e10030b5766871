#include "ranking/boards.h"

#include "base/check.h"
#include "base/clock.h"
#include "ranking/catalog.h"
#include "snapshot/reader.h"

#include <inttypes.h>

enum { DEFINITION_LEASE_MS = 100 };

static void clear_board(void *context) {
    struct board *board = context;
    scores_release(board->scores);
    cache_release(board->blocks);
    g_free((char *)board->id.data);
}

static void release_board(void *board) {
    g_rc_box_release_full(board, clear_board);
}

static void destroy(void *context) {
    struct boards *boards = context;
    group_stop(&boards->writers);
    g_hash_table_unref(boards->by_id);
}

struct boards *boards_new(struct arena *arena, struct redis *redis, size_t cache_bytes) {
    struct boards *boards = ARENA_NEW(arena, struct boards, 1);
    boards->redis = redis;
    boards->cache = cache_new(arena, redis, cache_bytes);
    boards->by_id = g_hash_table_new_full(bytes_table_hash, bytes_table_equal, NULL, release_board);
    arena_defer(arena, destroy, boards);
    return boards;
}

static struct board *add_board(struct boards *boards, struct bytes id, const BoardRecord *record) {
    struct board *board = g_rc_box_new0(struct board);
    board->id = (struct bytes){g_strndup(id.data, id.size), id.size};
    board->record = *record;
    board->directions = (struct directions){record->score_ascending, record->subscore_ascending};
    board->scores =
        scores_new(boards->redis, &boards->writers, record->incarnation, board->directions);
    board->owner = boards;
    board->blocks = cache_open(boards->cache, &board->manifest.base);
    g_hash_table_replace(boards->by_id, &board->id, board);
    return board;
}

const struct error *boards_get(struct boards *boards, struct arena *arena, const char *board_id,
                               struct board **found) {
    struct bytes id = bytes_of(board_id);
    struct board *board = g_hash_table_lookup(boards->by_id, &id);
    int64_t now = clock_steady_ms();
    if (!board || now >= board->lease_end) {
        BoardRecord record;
        const struct error *error = check_id(arena, "board_id", board_id);
        error = error ? error : catalog_get(boards->redis, arena, id, &record);
        if (error) {
            return error;
        }
        board = g_hash_table_lookup(boards->by_id, &id);
        if (!board || board->record.incarnation != record.incarnation) {
            board = add_board(boards, id, &record);
        }
        board->lease_end = now + DEFINITION_LEASE_MS;
    }
    arena_defer(arena, release_board, g_rc_box_acquire(board));
    *found = board;
    return NULL;
}

static const struct error *renew_manifest(struct board *board, struct arena *arena) {
    int64_t lease_end = clock_steady_ms() + MANIFEST_LEASE_MS;
    Manifest manifest;
    struct bytes stored;
    const struct error *error = manifest_read(board->owner->redis, arena, board->record.incarnation,
                                              board_cadence(board), &manifest, &stored);
    /* The later question wins, not the higher version: a failover can take versions back. */
    if (error || lease_end < board->manifest_lease_end) {
        return error;
    }
    if (manifest.base.id != board->manifest.base.id) {
        cache_release(board->blocks);
        board->blocks = cache_open(board->owner->cache, &manifest.base);
    }
    board->manifest = manifest;
    board->manifest_lease_end = lease_end;
    return NULL;
}

const struct error *board_snapshot(struct board *board, struct arena *arena, int64_t min_version,
                                   struct snapshot *snapshot) {
    if (min_version < 0) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "min_version is negative");
    }
    if (clock_steady_ms() >= board->manifest_lease_end || board->manifest.version < min_version) {
        const struct error *error = renew_manifest(board, arena);
        if (error) {
            return error;
        }
    }
    if (board->manifest.version < min_version) {
        return error_new(arena, REASON_VERSION_NOT_PUBLISHED,
                         "min_version is %" PRId64 ", but the newest snapshot is %" PRId64,
                         min_version, board->manifest.version);
    }
    arena_defer(arena, cache_release, cache_retain(board->blocks));
    *snapshot = (struct snapshot){board->manifest, reader_open(arena, board->blocks)};
    return NULL;
}

#include "ranking/boards.h"

#include "base/check.h"
#include "base/clock.h"
#include "ranking/catalog.h"

enum { DEFINITION_LEASE_MS = 100 };

static void clear_board(void *context) {
    struct board *board = context;
    scores_release(board->scores);
    follower_release(board->follower);
    g_free((char *)board->id.data);
}

static void release_board(void *board) {
    g_rc_box_release_full(board, clear_board);
}

static void destroy(void *context) {
    struct boards *boards = context;
    group_stop(&boards->background);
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
        scores_new(boards->redis, &boards->background, id, record->incarnation, board->directions);
    board->follower = follower_new(boards->cache, &boards->background, id, record->incarnation);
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

#include "ranking/boards/boards.h"

#include "base/check.h"
#include "ranking/boards/catalog.h"
#include "ranking/boards/edition.h"
#include "snapshot/manifest.h"

static const struct lru_limits board_limits = {.most_entries = 10000, .idle_ms = MINUTE_MS};
static const struct lru_limits edition_limits = {.most_entries = 20000, .idle_ms = 5 * MINUTE_MS};

struct cached_board {
    struct arena *arena;
    size_t references;
    struct board *board;
    int64_t lease_end_ms;
};

static void release_board(void *context) {
    struct cached_board *cached = context;
    if (--cached->references == 0) {
        arena_free(cached->arena);
    }
}

static void stop_background(void *boards) {
    group_stop(&((struct boards *)boards)->background);
}

struct boards *boards_new(struct arena *arena, struct redis *redis, size_t cache_bytes) {
    struct boards *boards = ARENA_NEW(arena, struct boards, 1);
    boards->redis = redis;
    boards->cache = cache_new(arena, redis, cache_bytes);
    boards->by_id = lru_new(arena, board_limits, release_board);
    boards->editions = lru_new(arena, edition_limits, edition_release_state);
    arena_defer(arena, stop_background, boards);
    return boards;
}

static const struct error *cache_board(struct boards *boards, struct arena *arena, const char *id,
                                       struct bytes stored, struct cached_board **cached) {
    *cached = lru_get(boards->by_id, bytes_of(id));
    if (*cached && bytes_equal((*cached)->board->stored, stored)) {
        return nullptr;
    }
    struct arena *own = arena_new();
    struct board *board = nullptr;
    const struct error *error = error_copy(arena, board_read(boards->redis, own, stored, &board));
    if (error) {
        arena_free(own);
        return error;
    }
    *cached = arena_alloc(own, sizeof **cached);
    **cached = (struct cached_board){own, .references = 1, .board = board};
    lru_put(boards->by_id, bytes_of(id), *cached);
    return nullptr;
}

const struct error *boards_find(struct boards *boards, struct arena *arena, const char *id,
                                enum trust trust, struct board **board) {
    struct cached_board *cached = lru_get(boards->by_id, bytes_of(id));
    int64_t now_ms = clock_steady_ms();
    *board = nullptr;
    if (!cached || now_ms >= cached->lease_end_ms || trust == TRUST_NOTHING) {
        struct bytes stored = {};
        const struct error *error = check_id(arena, "board_id", id);
        error = error ? error : catalog_get(boards->redis, arena, id, &stored);
        if (!error && stored.size > 0) {
            error = cache_board(boards, arena, id, stored, &cached);
        }
        if (error || stored.size == 0) {
            return error;
        }
        cached->lease_end_ms = now_ms + MANIFEST_LEASE_MS;
    }
    cached->references++;
    arena_defer(arena, release_board, cached);
    *board = cached->board;
    return nullptr;
}

const struct error *board_not_found(struct arena *arena, const char *board_id) {
    return error_new(arena, REASON_BOARD_NOT_FOUND, "board_id \"%s\" names no board", board_id);
}

const struct error *boards_get(struct boards *boards, struct arena *arena, const char *board_id,
                               struct board **board) {
    const struct error *error = boards_find(boards, arena, board_id, TRUST_LEASE, board);
    return error || *board ? error : board_not_found(arena, board_id);
}

const struct error *boards_find_subject(struct boards *boards, struct arena *arena,
                                        struct subject subject, enum trust trust,
                                        struct board **board) {
    const struct error *error = boards_find(boards, arena, subject.board_id, trust, board);
    if (*board && (*board)->store.incarnation != subject.incarnation) {
        *board = nullptr;
    }
    return error;
}

#include "scheduler/board.h"

#include "base/log.h"
#include "scheduler/orders.h"

struct board *board_new(struct workshop *workshop, const char *board_id) {
    struct board *board = g_new0(struct board, 1);
    board->workshop = workshop;
    board->source = (struct source){workshop->ranking, .board_id = g_strdup(board_id)};
    mirror_init(&board->mirror, workshop->cache, 0);
    return board;
}

void board_free(struct board *board) {
    group_stop(&board->fold);
    mirror_clear(&board->mirror);
    g_free((char *)board->source.board_id);
    g_free(board);
}

const struct error *board_describe(struct board *board, struct arena *arena) {
    const struct error *error = source_describe(&board->source, arena);
    if (!error && board->source.incarnation != board->mirror.shelf.incarnation) {
        group_stop(&board->fold);
        mirror_clear(&board->mirror);
        mirror_init(&board->mirror, board->workshop->cache, board->source.incarnation);
    }
    return error;
}

const struct error *board_mark(const struct board *board, struct arena *arena, enum mark mark) {
    return agenda_mark(board->workshop->redis, arena, bytes_of(board->source.board_id), mark);
}

bool board_handle_error(struct board *board, struct arena *arena, const struct error *error,
                        uint64_t base_id, int64_t ticket) {
    struct shelf shelf = board->mirror.shelf;
    if (error->reason == REASON_SNAPSHOT_UNREADABLE) {
        error = manifest_complain(shelf, arena, bytes_of(board->source.board_id), COMPLAINT_DAMAGED,
                                  base_id);
    }
    if (!error || error->reason == REASON_BUILD_SUPERSEDED || fiber_cancelled()) {
        return true;
    }
    LOG(LOG_WARNING, "cannot refresh a board", "board", board->source.board_id, "cause",
        error->message);
    if (error->reason == REASON_PEER_UNAVAILABLE || error->reason == REASON_DEADLINE_EXCEEDED) {
        roster_step_aside(board->workshop->roster);
    }
    if (shelf.incarnation != 0) {
        orders_record_error(shelf, arena, error, ticket);
    }
    return false;
}

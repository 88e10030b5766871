#include "ranking/upkeep/amend.h"

#include "base/check.h"
#include "base/limits.h"
#include "base/random.h"
#include "ranking/boards/catalog.h"
#include "ranking/boards/definition.h"
#include "ranking/upkeep/rules.h"
#include "rpc/message.h"

/* One attempt. Every definition that it reads is part of its commit. */
struct amendment {
    struct boards *boards;
    struct arena *arena;
    struct catalog_change changes[1 + LIMIT_ROLLUP_SOURCES + LIMIT_ROLLUPS_OF_SOURCE];
    struct board *read[1 + LIMIT_ROLLUP_SOURCES + LIMIT_ROLLUPS_OF_SOURCE];
    size_t count;
    bool done;
};

static size_t index_of(const struct amendment *amendment, const char *id) {
    size_t i = 0;
    while (i < amendment->count && strcmp(amendment->changes[i].id, id) != 0) {
        i++;
    }
    return i;
}

static const struct error *read_board(struct amendment *amendment, const char *id,
                                      struct board **board) {
    size_t i = index_of(amendment, id);
    const struct error *error = nullptr;
    if (i == amendment->count) {
        error = boards_find(amendment->boards, amendment->arena, id, TRUST_NOTHING,
                            &amendment->read[i]);
        struct bytes stored = amendment->read[i] ? amendment->read[i]->stored : BYTES("");
        amendment->changes[amendment->count++] = (struct catalog_change){id, stored, stored};
    }
    *board = amendment->read[i];
    return error;
}

static const struct error *put_record(struct amendment *amendment, BoardRecord record,
                                      struct board **board) {
    record.revision++;
    struct bytes stored = message_pack(amendment->arena, &record.base);
    amendment->changes[index_of(amendment, record.board->id)].after = stored;
    return board_read(amendment->boards->redis, amendment->arena, stored, board);
}

static const struct error *commit(struct amendment *amendment, const struct board *board) {
    return catalog_commit(amendment->boards->redis, amendment->arena,
                          board_subject(board, WHOLE_BOARD), amendment->changes, amendment->count,
                          &amendment->done);
}

/* Puts a rollup on its source's list, or takes it off. */
static const struct error *link_rollup(struct amendment *amendment, const struct board *source,
                                       const char *rollup_id, bool linked) {
    BoardRecord record = *source->record;
    record.rollup_ids = ARENA_NEW(amendment->arena, char *, record.n_rollup_ids + 1);
    record.n_rollup_ids = 0;
    for (size_t i = 0; i < source->record->n_rollup_ids; i++) {
        if (strcmp(source->record->rollup_ids[i], rollup_id) != 0) {
            record.rollup_ids[record.n_rollup_ids++] = source->record->rollup_ids[i];
        }
    }
    if (linked && record.n_rollup_ids == LIMIT_ROLLUPS_OF_SOURCE) {
        return error_new(amendment->arena, REASON_LIMIT_REACHED,
                         "\"%s\" is already a source of %d rollups", source->id,
                         LIMIT_ROLLUPS_OF_SOURCE);
    }
    if (linked) {
        record.rollup_ids[record.n_rollup_ids++] = message_string(rollup_id);
    }
    return put_record(amendment, record, &(struct board *){nullptr});
}

/* One for each of the rollup's sources, or null where that board has been deleted. A new rollup
 * has no `incarnations`. */
static const struct error *read_sources(struct amendment *amendment,
                                        const Rankfeed__V1__Rollup *rollup,
                                        const uint64_t *incarnations, struct board ***result) {
    struct board **sources = *result =
        ARENA_NEW(amendment->arena, struct board *, rollup->n_sources);
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < rollup->n_sources; i++) {
        error = read_board(amendment, rollup->sources[i]->board_id, &sources[i]);
        if (sources[i] && incarnations && sources[i]->store.incarnation != incarnations[i]) {
            sources[i] = nullptr;
        }
    }
    return error;
}

static const struct error *link_sources(struct amendment *amendment, BoardRecord *record,
                                        struct board ***sources) {
    const Rankfeed__V1__Rollup *rollup = record->board->rollup;
    record->n_source_incarnations = rollup->n_sources;
    record->source_incarnations = ARENA_NEW(amendment->arena, uint64_t, rollup->n_sources);
    const struct error *error = read_sources(amendment, rollup, nullptr, sources);
    for (size_t i = 0; !error && i < rollup->n_sources; i++) {
        const struct board *source = (*sources)[i];
        if (!source) {
            return error_new(amendment->arena, REASON_BOARD_NOT_FOUND,
                             "board.rollup.sources[%zu].board_id \"%s\" names no board", i,
                             rollup->sources[i]->board_id);
        }
        record->source_incarnations[i] = source->store.incarnation;
        error = link_rollup(amendment, source, record->board->id, true);
    }
    return error;
}

static const struct error *try_create(struct amendment *amendment, Rankfeed__V1__Board *definition,
                                      struct board **board) {
    struct arena *arena = amendment->arena;
    const struct error *error = read_board(amendment, definition->id, board);
    if (*board) {
        amendment->done = true;
        return bytes_equal(message_pack(arena, &definition->base),
                           message_pack(arena, &(*board)->definition->base))
                   ? nullptr
                   : error_new(arena, REASON_BOARD_EXISTS,
                               "board.id \"%s\" is taken by a board with another definition",
                               definition->id);
    }
    BoardRecord record = RANKFEED__STORE__V1__BOARD_RECORD__INIT;
    record.incarnation = random_id();
    record.partition_bits = store_partition_bits(amendment->boards->redis,
                                                 definition->mode == RANKFEED__V1__MODE__MODE_LIVE);
    record.create_time_ms = record.every_period_from_ms = clock_wall_ms();
    record.board = definition;
    record.kept_from_ms = EARLIEST_MS;
    struct board **sources = nullptr;
    error = error || !definition->rollup ? error : link_sources(amendment, &record, &sources);
    error = error ? error : put_record(amendment, record, board);
    error =
        error || !sources ? error : rules_check_rollup(amendment->boards, arena, *board, sources);
    if (!error && sources) {
        error = rules_first_whole(arena, *board, sources, &record.kept_from_ms);
        error = error ? error : put_record(amendment, record, board);
    }
    return error ? error : commit(amendment, *board);
}

const struct error *amend_create(struct boards *boards, struct arena *arena,
                                 const Rankfeed__V1__Board *given, struct board **created) {
    Rankfeed__V1__Board *definition = nullptr;
    const struct error *error = definition_complete(arena, given, &definition);
    for (struct amendment amendment = {}; !error && !amendment.done;) {
        amendment = (struct amendment){boards, .arena = arena};
        error = try_create(&amendment, definition, created);
    }
    return error;
}

/* `changed` is the source as it would be, or null if it would be deleted. */
static const struct error *check_rollups_of(struct amendment *amendment, const struct board *source,
                                            struct board *changed) {
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < source->record->n_rollup_ids; i++) {
        struct board *rollup = nullptr;
        error = read_board(amendment, source->record->rollup_ids[i], &rollup);
        if (rollup && rollup->definition->rollup) {
            error =
                rules_check_source(amendment->boards, amendment->arena, rollup, source, changed);
        }
    }
    return error;
}

static const struct error *try_update(struct amendment *amendment, const Rankfeed__V1__Board *given,
                                      const Google__Protobuf__FieldMask *mask,
                                      struct board **board) {
    struct arena *arena = amendment->arena;
    struct board *old = nullptr;
    const struct error *error = read_board(amendment, given->id, &old);
    if (!old) {
        return error ? error : board_not_found(arena, given->id);
    }
    BoardRecord record = *old->record;
    record.kept_from_ms = board_kept_from_ms(old);
    if (!old->definition->finalize_after && !old->definition->rollup) {
        record.every_period_from_ms = clock_wall_ms();
    }
    error = definition_update(arena, old->definition, given, mask, &record.board);
    error = error ? error : put_record(amendment, record, board);
    error = error ? error : check_rollups_of(amendment, old, *board);
    if (!error && record.board->rollup) {
        struct board **sources = nullptr;
        error = read_sources(amendment, record.board->rollup, record.source_incarnations, &sources);
        error = error ? error : rules_check_rollup(amendment->boards, arena, *board, sources);
    }
    return error ? error : commit(amendment, *board);
}

const struct error *amend_update(struct boards *boards, struct arena *arena,
                                 const Rankfeed__V1__Board *given,
                                 const Google__Protobuf__FieldMask *mask, struct board **updated) {
    if (!given) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "board is required");
    }
    const struct error *error = check_id(arena, "board.id", given->id);
    for (struct amendment amendment = {}; !error && !amendment.done;) {
        amendment = (struct amendment){boards, .arena = arena};
        error = try_update(&amendment, given, mask, updated);
    }
    return error;
}

static const struct error *try_delete(struct amendment *amendment, const char *board_id) {
    struct board *board = nullptr;
    const struct error *error = read_board(amendment, board_id, &board);
    if (!board) {
        return error ? error : board_not_found(amendment->arena, board_id);
    }
    amendment->changes[0].after = BYTES("");
    error = check_rollups_of(amendment, board, nullptr);
    const Rankfeed__V1__Rollup *rollup = board->definition->rollup;
    struct board **sources = nullptr;
    if (!error && rollup) {
        error = read_sources(amendment, rollup, board->record->source_incarnations, &sources);
    }
    for (size_t i = 0; !error && sources && i < rollup->n_sources; i++) {
        error = sources[i] ? link_rollup(amendment, sources[i], board_id, false) : nullptr;
    }
    return error ? error : commit(amendment, board);
}

const struct error *amend_delete(struct boards *boards, struct arena *arena, const char *board_id) {
    const struct error *error = nullptr;
    for (struct amendment amendment = {}; !error && !amendment.done;) {
        amendment = (struct amendment){boards, .arena = arena};
        error = try_delete(&amendment, board_id);
    }
    return error;
}

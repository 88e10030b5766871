#include "cli/upload.h"

#include "base/limits.h"
#include "loop/group.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum {
    /* An id belongs to one lane, and a lane has one batch in flight. */
    LANES = 4,
    MOST_REPORTED = 10,
};

struct stored_row {
    uint64_t line;
    int64_t score;
    uint32_t id_size;
    uint32_t target_size;
};

struct batch {
    struct arena *arena;
    struct upload_row *rows;
    size_t count;
};

struct upload {
    FILE *lanes[LANES];
    size_t count;

    struct cli *cli;
    const char *board_id;
    const struct error *(*send)(struct upload *upload, struct batch batch);
    size_t next_lane;
    size_t stored;
    size_t refused;
    const struct error *error;
};

static void close_file(void *file) {
    fclose(file);
}

const struct error *upload_new(struct arena *arena, struct upload **upload) {
    *upload = ARENA_NEW(arena, struct upload, 1);
    for (size_t i = 0; i < LANES; i++) {
        g_autofree char *path = NULL;
        g_autoptr(GError) failure = NULL;
        int descriptor = g_file_open_tmp("rankfeed-XXXXXX", &path, &failure);
        if (descriptor < 0) {
            return error_new(arena, REASON_INTERNAL, "%s", failure->message);
        }
        unlink(path);
        (*upload)->lanes[i] = fdopen(descriptor, "w+");
        arena_defer(arena, close_file, (*upload)->lanes[i]);
    }
    return NULL;
}

/* The brackets pass over macros in glibc that do not compile cleanly. */
void upload_add(struct upload *upload, struct upload_row row) {
    FILE *lane = upload->lanes[bytes_hash(row.id, 1) % LANES];
    struct stored_row stored = {row.line, row.score, (uint32_t)row.id.size,
                                (uint32_t)row.target_id.size};
    (fwrite_unlocked)(&stored, sizeof stored, 1, lane);
    (fwrite_unlocked)(row.id.data, 1, row.id.size, lane);
    if (row.target_id.size > 0) {
        (fwrite_unlocked)(row.target_id.data, 1, row.target_id.size, lane);
    }
    upload->count++;
}

size_t upload_count(const struct upload *upload) {
    return upload->count;
}

static struct bytes read_id(FILE *lane, struct arena *arena, size_t size) {
    char *id = arena_alloc(arena, size + 1);
    size = (fread_unlocked)(id, 1, size, lane);
    id[size] = '\0';
    return (struct bytes){id, size};
}

static struct batch read_batch(FILE *lane) {
    struct batch batch = {.arena = arena_new()};
    batch.rows = arena_alloc(batch.arena, LIMIT_BATCH_ITEMS * sizeof *batch.rows);
    struct stored_row stored;
    while (batch.count < LIMIT_BATCH_ITEMS &&
           (fread_unlocked)(&stored, sizeof stored, 1, lane) == 1) {
        struct upload_row *row = &batch.rows[batch.count++];
        *row = (struct upload_row){.line = stored.line, .score = stored.score};
        row->id = read_id(lane, batch.arena, stored.id_size);
        row->target_id = read_id(lane, batch.arena, stored.target_size);
    }
    return batch;
}

static void note_result(struct upload *upload, const struct upload_row *row, int32_t code,
                        const char *message) {
    if (code == CODE_OK) {
        upload->stored++;
    } else if (code == CODE_UNAVAILABLE || code == CODE_UNKNOWN) {
        upload->error = upload->error
                            ? upload->error
                            : error_new(upload->cli->arena, REASON_OUTCOME_UNKNOWN, "%s", message);
    } else if (++upload->refused <= MOST_REPORTED) {
        fprintf(stderr, "line %zu was refused: %s\n", row->line, message);
    }
}

static const struct error *send_scores(struct upload *upload, struct batch batch) {
    Rankfeed__V1__BatchSubmitScoresRequest request =
        RANKFEED__V1__BATCH_SUBMIT_SCORES_REQUEST__INIT;
    request.skip_ranks = true;
    request.n_submissions = batch.count;
    request.submissions = ARENA_NEW(batch.arena, Rankfeed__V1__SubmitScoreRequest *, batch.count);
    for (size_t i = 0; i < batch.count; i++) {
        request.submissions[i] =
            message_new(batch.arena, &rankfeed__v1__submit_score_request__descriptor);
        request.submissions[i]->board_id = message_string(upload->board_id);
        request.submissions[i]->event_time = upload->cli->at;
        request.submissions[i]->member_id = message_string(batch.rows[i].id.data);
        request.submissions[i]->score = batch.rows[i].score;
    }
    const Rankfeed__V1__BatchSubmitScoresResponse *response = NULL;
    const struct error *error =
        cli_call(upload->cli, batch.arena, PEER_RANKING, &request.base, &response);
    for (size_t i = 0; !error && i < MIN(response->n_results, batch.count); i++) {
        note_result(upload, &batch.rows[i], response->results[i]->code,
                    response->results[i]->message);
    }
    return error;
}

static const struct error *send_follows(struct upload *upload, struct batch batch) {
    Rankfeed__V1__BatchFollowRequest request = RANKFEED__V1__BATCH_FOLLOW_REQUEST__INIT;
    request.n_follows = batch.count;
    request.follows = ARENA_NEW(batch.arena, Rankfeed__V1__FollowRequest *, batch.count);
    for (size_t i = 0; i < batch.count; i++) {
        request.follows[i] = message_new(batch.arena, &rankfeed__v1__follow_request__descriptor);
        request.follows[i]->user_id = message_string(batch.rows[i].id.data);
        request.follows[i]->target_id = message_string(batch.rows[i].target_id.data);
    }
    const Rankfeed__V1__BatchFollowResponse *response = NULL;
    const struct error *error =
        cli_call(upload->cli, batch.arena, PEER_FEED, &request.base, &response);
    for (size_t i = 0; !error && i < MIN(response->n_results, batch.count); i++) {
        note_result(upload, &batch.rows[i], response->results[i]->code,
                    response->results[i]->message);
    }
    return error;
}

static void send_lane(void *context) {
    struct upload *upload = context;
    FILE *lane = upload->lanes[upload->next_lane++];
    while (!upload->error && !feof(lane) && !ferror(lane)) {
        struct batch batch = read_batch(lane);
        const struct error *error = batch.count > 0 ? upload->send(upload, batch) : NULL;
        if (error && !upload->error) {
            upload->error = error_copy(upload->cli->arena, error);
        }
        arena_free(batch.arena);
    }
}

static const struct error *send_all(struct upload *upload, const char *after_a_break) {
    struct arena *arena = upload->cli->arena;
    for (size_t i = 0; i < LANES; i++) {
        if (fseek(upload->lanes[i], 0, SEEK_SET) != 0 || ferror(upload->lanes[i])) {
            return error_new(arena, REASON_INTERNAL, "cannot write a temporary file in %s: %s",
                             g_get_tmp_dir(), g_strerror(errno));
        }
    }
    group_run(LANES, send_lane, upload);
    if (upload->error) {
        return error_new(arena, upload->error->reason,
                         "%s\nIt stopped with %zu of %zu rows known to be stored. %s",
                         upload->error->message, upload->stored, upload->count, after_a_break);
    }
    if (upload->stored < upload->count) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "%zu of %zu rows were refused; the rest are stored",
                         upload->count - upload->stored, upload->count);
    }
    return NULL;
}

const struct error *upload_scores(struct upload *upload, struct cli *cli, const char *board_id) {
    upload->cli = cli;
    upload->board_id = board_id;
    upload->send = send_scores;
    return send_all(upload, "On an ADD board, running it again would add those twice.");
}

const struct error *upload_follows(struct upload *upload, struct cli *cli) {
    upload->cli = cli;
    upload->send = send_follows;
    return send_all(upload, "It is safe to run it again.");
}

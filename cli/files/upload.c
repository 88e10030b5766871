#include "cli/files/upload.h"

#include "base/limits.h"
#include "cli/text/printable.h"
#include "cli/text/progress.h"
#include "loop/group.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* glibc's macros for these do not pass -Wconversion. */
#undef fread_unlocked
#undef fwrite_unlocked

enum {
    LANES = 4,
    MOST_BATCH_BYTES = LIMIT_REQUEST_BYTES / 2,

    /* A row is its size, its line, and for each cell its size, its text and a NUL. */
    ROW_SIZE_BYTES = 3,
    LINE_BYTES = 5,
    CELL_SIZE_BYTES = 2,
};

struct upload {
    struct arena *arena;
    size_t columns;
    FILE *lanes[LANES];
    char record[ROW_SIZE_BYTES + LINE_BYTES + SHEET_MOST_COLUMNS * (CELL_SIZE_BYTES + 65536)];
    struct upload_counts counts;

    batch_sender *send;
    void *context;
    size_t next_lane;
    const struct error *error;
};

static void close_file(void *file) {
    fclose(file);
}

const struct error *upload_new(struct arena *arena, size_t columns, struct upload **made) {
    struct upload *upload = *made = ARENA_NEW(arena, struct upload, 1);
    upload->arena = arena;
    upload->columns = columns;
    for (size_t i = 0; i < LANES; i++) {
        g_autofree char *path = nullptr;
        g_autoptr(GError) failure = nullptr;
        int descriptor = g_file_open_tmp("rankfeed-XXXXXX", &path, &failure);
        if (descriptor < 0) {
            return error_new(arena, REASON_INTERNAL, "%s", failure->message);
        }
        unlink(path);
        upload->lanes[i] = fdopen(descriptor, "w+");
        arena_defer(arena, close_file, upload->lanes[i]);
    }
    return nullptr;
}

void upload_add(struct upload *upload, const struct sheet_row *row) {
    char *end = upload->record + ROW_SIZE_BYTES + LINE_BYTES;
    for (size_t i = 0; i < upload->columns; i++) {
        g_assert(row->cells[i].size <= UINT16_MAX);
        bytes_put_number(end, row->cells[i].size, CELL_SIZE_BYTES);
        end = mempcpy(end + CELL_SIZE_BYTES, row->cells[i].data, row->cells[i].size + 1);
    }
    size_t size = (size_t)(end - upload->record);
    bytes_put_number(upload->record, size - ROW_SIZE_BYTES, ROW_SIZE_BYTES);
    bytes_put_number(upload->record + ROW_SIZE_BYTES, row->line, LINE_BYTES);
    fwrite_unlocked(upload->record, 1, size, upload->lanes[bytes_hash(row->cells[0], 1) % LANES]);
    upload->counts.rows++;
}

struct upload_counts upload_counts(const struct upload *upload) {
    return upload->counts;
}

/* Returns its size, or 0 at the end. */
static size_t read_row(const struct upload *upload, FILE *lane, struct arena *arena,
                       struct sheet_row *row) {
    char head[ROW_SIZE_BYTES];
    size_t size =
        fread_unlocked(head, sizeof head, 1, lane) ? bytes_get_number(head, sizeof head) : 0;
    char *at = arena_alloc(arena, size);
    if (size == 0 || !fread_unlocked(at, size, 1, lane)) {
        return 0;
    }
    row->line = bytes_get_number(at, LINE_BYTES);
    at += LINE_BYTES;
    for (size_t i = 0; i < upload->columns; i++) {
        row->cells[i] = (struct bytes){at + CELL_SIZE_BYTES, bytes_get_number(at, CELL_SIZE_BYTES)};
        at += CELL_SIZE_BYTES + row->cells[i].size + 1;
    }
    return size;
}

void upload_note(struct upload *upload, const struct sheet_row *row, enum code code,
                 const char *message, bool repeated) {
    if (code == CODE_OK) {
        ++*(repeated ? &upload->counts.repeated : &upload->counts.stored);
    } else if (!code_is_refusal(code)) {
        const struct error failure = {code, REASON_OUTCOME_UNKNOWN, message};
        upload->error = upload->error ? upload->error : error_copy(upload->arena, &failure);
    } else {
        struct arena *scratch = arena_new();
        upload->counts.refused++;
        progress_clear();
        fprintf(stderr, "%s was refused: %s\n",
                row->line ? arena_printf(scratch, "line %zu", row->line)
                          : printable_quote(scratch, row->cells[0]),
                printable(scratch, bytes_of(message)));
        arena_free(scratch);
    }
}

static size_t count_done(const struct upload *upload) {
    return upload->counts.stored + upload->counts.repeated + upload->counts.refused;
}

static void send_lane(void *context) {
    struct upload *upload = context;
    struct batch batch = {.lane = upload->next_lane++};
    FILE *lane = upload->lanes[batch.lane];
    while (!upload->error && !feof(lane) && !ferror(lane)) {
        batch.arena = arena_new();
        batch.rows = arena_alloc(batch.arena, LIMIT_BATCH_ITEMS * sizeof *batch.rows);
        batch.offset += batch.count;
        batch.count = 0;
        for (size_t bytes = 0, size = 1;
             size > 0 && batch.count < LIMIT_BATCH_ITEMS && bytes < MOST_BATCH_BYTES;
             bytes += size) {
            size = read_row(upload, lane, batch.arena, &batch.rows[batch.count]);
            batch.count += size > 0;
        }
        const struct error *error =
            batch.count > 0 ? upload->send(upload->context, batch) : nullptr;
        upload->error = upload->error ? upload->error : error_copy(upload->arena, error);
        arena_free(batch.arena);
        progress_show("Importing", count_done(upload),
                      (double)count_done(upload) / (double)MAX(upload->counts.rows, 1));
    }
}

const struct error *upload_send(struct upload *upload, batch_sender *send, void *context) {
    struct arena *arena = upload->arena;
    for (size_t i = 0; i < LANES; i++) {
        if (fseek(upload->lanes[i], 0, SEEK_SET) != 0 || ferror(upload->lanes[i])) {
            return error_new(
                arena, REASON_INTERNAL,
                "cannot write a temporary file in %s: %s; set TMPDIR to a place with room",
                g_get_tmp_dir(), g_strerror(errno));
        }
    }
    upload->send = send;
    upload->context = context;
    group_run(LANES, send_lane, upload);
    progress_clear();
    if (upload->error || count_done(upload) < upload->counts.rows) {
        struct error stopped = upload->error ? *upload->error
                                             : (struct error){CODE_INTERNAL, REASON_INTERNAL,
                                                              "cannot read a temporary file"};
        stopped.message = arena_printf(
            arena,
            "%s\nIt stopped after %zu of %zu rows. Run it again to go on: no row is applied twice.",
            stopped.message, count_done(upload), upload->counts.rows);
        return error_copy(arena, &stopped);
    }
    return upload->counts.refused == 0
               ? nullptr
               : error_new(arena, REASON_INVALID_ARGUMENT,
                           "%zu of %zu rows were refused; the rest are stored. Put those in a file "
                           "of their own to try again",
                           upload->counts.refused, upload->counts.rows);
}

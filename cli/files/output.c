#include "cli/files/output.h"

#include "cli/files/formula.h"
#include "cli/files/sheet.h"
#include "cli/text/json.h"
#include "cli/text/printable.h"
#include "cli/text/progress.h"

#include <csv.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { WRITE_SIZE = 64 * 1024 };

enum format { FORMAT_CSV, FORMAT_TSV, FORMAT_JSON_LINES };

struct output {
    struct arena *arena;
    const struct output_column *columns;
    int format;
    const char *path; /* Null: standard output. */
    char *draft_path; /* Null unless it is a regular file. */
    gzFile file;
    bool to_terminal;
    int failure; /* As errno. */
    GString *pending;
    GString *escaped;
    size_t rows;
};

static void put_delimited(struct output *output, struct bytes cell, enum cell_kind kind) {
    GString *out = output->pending;
    if (kind == CELL_TEXT && cell.size > 0) {
        formula_escape(g_string_truncate(output->escaped, 0), cell);
        cell = (struct bytes){output->escaped->str, output->escaped->len};
        cell = output->to_terminal ? bytes_of(printable(output->arena, cell)) : cell;
    }
    if (kind == CELL_TEXT && cell.size > 0 && strpbrk(cell.data, "\",;\t\r\n ")) {
        size_t start = out->len;
        size_t most = 2 * cell.size + 2;
        g_string_set_size(out, start + most);
        g_string_truncate(out, start + csv_write(out->str + start, most, cell.data, cell.size));
    } else {
        g_string_append_len(out, cell.data, (gssize)cell.size);
    }
    g_string_append_c(out, output->format == FORMAT_TSV ? '\t' : ',');
}

static void put_json(struct output *output, const char *name, const char *suffix, struct bytes cell,
                     enum cell_kind kind) {
    GString *out = g_string_append_c(output->pending, '"');
    g_string_append(g_string_append(g_string_append(out, name), suffix),
                    kind == CELL_PLAIN ? "\":\"" : "\":");
    if (kind == CELL_TEXT) {
        json_t *text = json_stringn_nocheck(cell.size ? cell.data : "", cell.size);
        json_append(out, text, 0);
        json_decref(text);
    } else {
        g_string_append_len(out, cell.data, (gssize)cell.size);
    }
    g_string_append(out, kind == CELL_PLAIN ? "\"," : ",");
}

static void put_cell(struct output *output, const char *name, const char *suffix, struct bytes cell,
                     enum cell_kind kind) {
    if (output->format != FORMAT_JSON_LINES) {
        put_delimited(output, cell, kind);
    } else if (cell.size > 0 || !*suffix) {
        put_json(output, name, suffix, cell, kind);
    }
}

static void put_bytes(struct output *output, const char *name, struct bytes cell) {
    g_autofree char *coded =
        bytes_are_text(cell) ? nullptr : g_base64_encode((const guchar *)cell.data, cell.size);
    put_cell(output, name, "", coded ? BYTES("") : cell, CELL_TEXT);
    put_cell(output, name, "_base64", bytes_of(coded ? coded : ""), CELL_TEXT);
}

static void end_line(struct output *output) {
    g_string_truncate(output->pending, output->pending->len - 1);
    g_string_append(output->pending, output->format == FORMAT_JSON_LINES ? "}\n" : "\n");
}

static void flush(struct output *output) {
    GString *pending = output->pending;
    if (!output->failure && pending->len > 0 &&
        gzfwrite(pending->str, pending->len, 1, output->file) != 1) {
        output->failure = errno;
    }
    g_string_truncate(pending, 0);
}

bool output_row(struct output *output, const struct bytes *cells) {
    g_string_append(output->pending, output->format == FORMAT_JSON_LINES ? "{" : "");
    for (const struct output_column *column = output->columns; column->name; column++, cells++) {
        if (column->kind == CELL_BYTES) {
            put_bytes(output, column->name, *cells);
        } else {
            put_cell(output, column->name, "", *cells, column->kind);
        }
    }
    end_line(output);
    output->rows++;
    if (output->pending->len >= WRITE_SIZE) {
        flush(output);
    }
    return !output->failure;
}

size_t output_rows(const struct output *output) {
    return output->rows;
}

static void put_header(struct output *output) {
    for (const struct output_column *column = output->columns; column->name; column++) {
        put_delimited(output, bytes_of(column->name), CELL_PLAIN);
        if (column->kind == CELL_BYTES) {
            put_delimited(output, bytes_of(arena_printf(output->arena, "%s_base64", column->name)),
                          CELL_PLAIN);
        }
    }
    end_line(output);
}

static bool is_named(const char *path, const char *pattern) {
    return path && g_regex_match_simple(pattern, path, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* A file is written beside its place, so that a failure leaves what was there. */
static int open_descriptor(struct output *output) {
    struct stat status = {};
    bool exists = output->path && lstat(output->path, &status) == 0;
    if (!output->path || (exists && !S_ISREG(status.st_mode))) {
        return output->path ? open(output->path, O_WRONLY | O_TRUNC | O_CLOEXEC)
                            : dup(STDOUT_FILENO);
    }
    output->draft_path = arena_printf(output->arena, "%s.XXXXXX", output->path);
    return g_mkstemp_full(output->draft_path, O_WRONLY | O_CLOEXEC,
                          exists ? (int)(status.st_mode & ACCESSPERMS) : DEFFILEMODE);
}

const struct error *output_open(struct invocation *invocation, const struct output_column *columns,
                                struct output **opened) {
    const char *path = argument(invocation, "[FILE]");
    if (is_named(path, "\\.(xlsx?|ods)$")) {
        return invocation_misuse(invocation,
                                 "it writes no workbooks; name the file .csv, and add --bom");
    }
    struct output *output = ARENA_NEW(invocation->arena, struct output, 1);
    *output = (struct output){invocation->arena, columns,
                              .path = g_strcmp0(path, "-") == 0 ? nullptr : path};
    output->format = path && sheet_is_named_as_json(path) ? FORMAT_JSON_LINES
                     : is_named(path, "\\.tsv(\\.gz)?$")  ? FORMAT_TSV
                                                          : FORMAT_CSV;
    const struct error *error = argument_read(
        invocation, (struct flag){"format", .choice = &output->format,
                                  .choices = (const char *[]){"csv", "tsv", "jsonl", nullptr}});
    int descriptor = error ? -1 : open_descriptor(output);
    if (descriptor < 0) {
        return error ? error
                     : error_new(invocation->arena, REASON_INTERNAL, "cannot write %s: %s", path,
                                 g_strerror(errno));
    }
    output->to_terminal = isatty(descriptor);
    output->file = gzdopen(descriptor, is_named(path, "\\.gz$") ? "w3" : "wT");
    output->pending = g_string_new(argument(invocation, "bom") ? "\ufeff" : "");
    output->escaped = g_string_new(nullptr);
    if (output->format != FORMAT_JSON_LINES) {
        put_header(output);
    }
    *opened = output;
    return nullptr;
}

const struct error *output_close(struct output *output, const struct error *error) {
    progress_clear();
    if (!error || output->rows > 0) {
        flush(output);
    }
    g_string_free(output->pending, TRUE);
    g_string_free(output->escaped, TRUE);
    if (gzclose(output->file) != Z_OK && !output->failure) {
        output->failure = errno;
    }
    if (output->draft_path && !error && !output->failure &&
        rename(output->draft_path, output->path) != 0) {
        output->failure = errno;
    }
    if (output->draft_path && (error || output->failure)) {
        unlink(output->draft_path);
    }
    if (output->failure) {
        /* A reader that has had enough, such as `head`, is no failure. */
        return output->failure == EPIPE
                   ? nullptr
                   : error_new(output->arena, REASON_INTERNAL, "cannot write %s: %s",
                               output->path ? output->path : "the output",
                               g_strerror(output->failure));
    }
    if (!error && output->path) {
        fprintf(stderr, "Exported %zu row%s to %s.\n", output->rows, output->rows == 1 ? "" : "s",
                printable(output->arena, bytes_of(output->path)));
    }
    return error;
}

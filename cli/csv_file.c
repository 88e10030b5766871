#include "cli/csv_file.h"

#include "cli/print.h"

#include <csv.h>
#include <errno.h>
#include <glib.h>
#include <unistd.h>
#include <zlib.h>

enum {
    READ_SIZE = 64 * 1024, /* The header must be in the first read. */
    LONGEST_CELL = 1024 * 1024,
    LONGEST_QUOTE = 60,
};

struct reader {
    struct arena *arena;
    const char *path;
    const char *const *names;
    csv_row_handler *handler; /* NULL while looking for the delimiter. */
    void *context;
    const struct error *error;

    size_t header_width; /* 0 until the header is found. */
    size_t header_filled_width;
    size_t fullest_row_above; /* The most filled cells in a row above the header. */
    size_t positions[CSV_COLUMNS];

    /* The row being read. */
    struct csv_row row;
    GString *cells[CSV_COLUMNS];
    size_t matches[CSV_COLUMNS];
    size_t width;
    size_t filled_width; /* Up to the last cell that is not empty. */
    size_t filled_cells;
    size_t lines_inside;
    bool after_carriage_return;
};

static const char *quote(struct arena *arena, struct bytes text) {
    return arena_printf(arena, "\"%s%s\"",
                        printable(arena, (struct bytes){text.data, MIN(text.size, LONGEST_QUOTE)}),
                        text.size > LONGEST_QUOTE ? "..." : "");
}

static void fail(struct reader *reader, const char *what) {
    if (!reader->error) {
        reader->error = error_new(reader->arena, REASON_INVALID_ARGUMENT, "%s, line %zu: %s",
                                  reader->path, reader->row.line, what);
    }
}

static struct bytes without_byte_order_mark(struct bytes text) {
    const struct bytes mark = BYTES("\xef\xbb\xbf");
    bool marked = text.size >= mark.size && memcmp(text.data, mark.data, mark.size) == 0;
    return bytes_after(text, marked ? mark.size : 0);
}

static bool is_name(struct bytes cell, const char *name) {
    /* Files that were joined end to end have one before each header. */
    cell = without_byte_order_mark(cell);
    if (cell.size < strlen(name) || g_ascii_tolower(cell.data[0]) != g_ascii_tolower(name[0])) {
        return false;
    }
    g_autofree char *text = g_strndup(cell.data, cell.size);
    return g_ascii_strcasecmp(g_strchomp(text), name) == 0;
}

static void on_cell(void *data, size_t size, void *context) {
    struct reader *reader = context;
    struct bytes cell = {size ? data : "", size};
    for (size_t i = 0; i < size; i++) {
        reader->lines_inside += cell.data[i] == '\n';
    }
    for (size_t i = 0; i < CSV_COLUMNS; i++) {
        if (is_name(cell, reader->names[i])) {
            reader->positions[i] = reader->header_width ? reader->positions[i] : reader->width;
            reader->matches[i]++;
        }
        if (reader->header_width > 0 && reader->positions[i] == reader->width) {
            g_string_append_len(reader->cells[i], cell.data, (gssize)cell.size);
        }
    }
    reader->width++;
    reader->filled_width = size ? reader->width : reader->filled_width;
    reader->filled_cells += size > 0;
}

static void take_header(struct reader *reader) {
    if (reader->matches[0] == 0 || reader->matches[1] == 0) {
        reader->fullest_row_above = MAX(reader->fullest_row_above, reader->filled_cells);
        return;
    }
    reader->header_width = reader->width;
    reader->header_filled_width = reader->filled_width;
    if (reader->matches[0] > 1 || reader->matches[1] > 1) {
        fail(reader, arena_printf(reader->arena, "two columns are named %s",
                                  reader->names[reader->matches[1] > 1]));
    } else if (reader->fullest_row_above >= CSV_COLUMNS) {
        fail(reader, "the header is here, but a row above it looks like data; move or remove it");
    }
}

/* With a cell too many or too few, there is no telling which of the others have shifted. */
static bool fits_header(const struct reader *reader) {
    if (reader->header_filled_width == CSV_COLUMNS) {
        return reader->filled_width <= CSV_COLUMNS;
    }
    return reader->width == reader->header_width;
}

static void take_row(struct reader *reader) {
    struct bytes *cells = reader->row.cells;
    for (size_t i = 0; i < CSV_COLUMNS; i++) {
        cells[i] = (struct bytes){reader->cells[i]->str, reader->cells[i]->len};
    }
    if (reader->matches[0] > 0 && reader->matches[1] > 0) {
        if (!is_name(cells[0], reader->names[0]) || !is_name(cells[1], reader->names[1])) {
            fail(reader, "a second header has the columns in another order");
        }
    } else if (!fits_header(reader)) {
        fail(reader, reader->width < reader->header_width
                         ? "the row has fewer cells than the header"
                         : "the row has more cells than the header; a value that contains the "
                           "delimiter needs quotes");
    } else {
        size_t column = 0;
        const char *fault = reader->handler(reader->context, &reader->row, &column);
        if (fault) {
            fail(reader, arena_printf(reader->arena, "%s %s %s", reader->names[column],
                                      quote(reader->arena, cells[column]), fault));
        }
    }
}

static void on_row(int terminator, void *context) {
    struct reader *reader = context;
    if (reader->header_width == 0) {
        take_header(reader);
    } else if (reader->handler && !reader->error && reader->filled_width > 0) {
        take_row(reader);
    }
    bool ends_crlf = reader->after_carriage_return && terminator == '\n' && reader->width == 0;
    reader->row.line += reader->lines_inside + !ends_crlf;
    reader->after_carriage_return = terminator == '\r';
    reader->width = reader->filled_width = reader->filled_cells = reader->lines_inside = 0;
    for (size_t i = 0; i < CSV_COLUMNS; i++) {
        g_string_truncate(reader->cells[i], 0);
        reader->matches[i] = 0;
    }
}

static int is_padding(unsigned char byte) {
    return byte == ' ';
}

/* Parses `input`, then what is left of `rest`, if that is given. */
static void parse(struct reader *reader, struct bytes input, gzFile rest, char *buffer) {
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)reader->row.delimiter);
    csv_set_space_func(&parser, is_padding);
    csv_set_blk_size(&parser, READ_SIZE);
    for (size_t i = 0; i < CSV_COLUMNS; i++) {
        reader->cells[i] = g_string_new(NULL);
    }
    reader->row.line = 1;

    while (input.size > 0 && !reader->error) {
        if (csv_parse(&parser, input.data, input.size, on_cell, on_row, reader) != input.size) {
            fail(reader, "a quotation mark is out of place");
        } else if (csv_get_buffer_size(&parser) > LONGEST_CELL) {
            fail(reader, "a cell is over 1 MiB; is a quotation mark not closed?");
        }
        input = (struct bytes){buffer, rest ? gzfread(buffer, 1, READ_SIZE, rest) : 0};
    }
    int status = Z_OK;
    const char *trouble = rest ? gzerror(rest, &status) : NULL;
    if (status != Z_OK) {
        fail(reader, trouble);
    }
    if (csv_fini(&parser, on_cell, on_row, reader) != 0) {
        fail(reader, "a quotation mark is not closed");
    }
    csv_free(&parser);
    for (size_t i = 0; i < CSV_COLUMNS; i++) {
        g_string_free(reader->cells[i], TRUE);
    }
}

static const struct error *no_header(const struct reader *reader, struct bytes head) {
    struct arena *arena = reader->arena;
    if (head.size == 0) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "%s is empty, or is not a file",
                         reader->path);
    }
    if (memchr(head.data, '\0', head.size)) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "%s is not UTF-8 text; save it as \"CSV UTF-8\"", reader->path);
    }
    struct bytes first_line = {head.data, strcspn(bytes_copy(arena, head).data, "\r\n")};
    return error_new(arena, REASON_INVALID_ARGUMENT,
                     "%s has no header row with the columns %s and %s; it begins %s. "
                     "To use other columns, see --help",
                     reader->path, reader->names[0], reader->names[1], quote(arena, first_line));
}

static void close_file(void *file) {
    gzclose(file);
}

const struct error *csv_file_read(struct arena *arena, const char *path,
                                  const char *const names[CSV_COLUMNS], csv_row_handler *handler,
                                  void *context) {
    bool piped = strcmp(path, "-") == 0;
    gzFile file = piped ? gzdopen(dup(STDIN_FILENO), "r") : gzopen(path, "re");
    if (!file) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "cannot open %s: %s", path,
                         g_strerror(errno));
    }
    arena_defer(arena, close_file, file);
    char *buffer = arena_alloc(arena, READ_SIZE);
    struct bytes head =
        without_byte_order_mark((struct bytes){buffer, gzfread(buffer, 1, READ_SIZE, file)});

    struct reader reader = {
        .arena = arena, .path = piped ? "standard input" : path, .names = names};
    for (const char *delimiter = ",;\t"; *delimiter; delimiter++) {
        reader.row.delimiter = *delimiter;
        struct reader trial = reader;
        parse(&trial, head, NULL, NULL);
        if (trial.header_width > 0) {
            reader.handler = handler;
            reader.context = context;
            parse(&reader, head, file, buffer);
            return reader.error;
        }
    }
    return no_header(&reader, head);
}

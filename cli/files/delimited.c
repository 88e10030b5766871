/* CSV and TSV. The header is the first row that has every required name, and it decides between
 * commas, semicolons and tabs. A title above it, blank rows and other columns are passed over. */
#include "cli/files/sheet.h"

#include "cli/files/formula.h"
#include "cli/text/printable.h"

#include <csv.h>

enum { PARSER_GROWTH = 64 * 1024 };

struct header {
    size_t line; /* 0 until it is found. */
    size_t width;
    size_t filled_width;
    bool has_extras;
};

struct reader {
    struct sheet *sheet;
    struct input *input; /* Null while looking for the header. */
    struct header header;
    const struct error *error;

    /* The row being read. */
    size_t line;
    GString *text;       /* Its cells, each followed by a NUL. */
    GArray *ends;        /* Of each of them. */
    size_t filled_width; /* Up to the last cell that is not empty. */
    size_t lines_inside;
    bool after_carriage_return;
};

static void fail(struct reader *reader, const char *cause) {
    reader->error =
        reader->error ? reader->error : sheet_fault(reader->sheet, reader->line, "%s", cause);
}

static void on_cell(void *data, size_t size, void *context) {
    struct reader *reader = context;
    for (size_t i = 0; i < size; i++) {
        reader->lines_inside += ((const char *)data)[i] == '\n';
    }
    g_string_append_c(g_string_append_len(reader->text, size ? data : "", (gssize)size), '\0');
    g_array_append_val(reader->ends, reader->text->len);
    reader->filled_width = size ? reader->ends->len : reader->filled_width;
}

static struct bytes cell_at(const struct reader *reader, size_t position) {
    if (position >= reader->ends->len) {
        return BYTES("");
    }
    size_t start = position ? g_array_index(reader->ends, gsize, position - 1) : 0;
    return (struct bytes){reader->text->str + start,
                          g_array_index(reader->ends, gsize, position) - start - 1};
}

static bool has_required_names(const struct reader *reader) {
    const struct sheet *sheet = reader->sheet;
    bool has_all = true;
    for (size_t column = 0; has_all && column < sheet->column_count; column++) {
        has_all = !sheet->columns[column].required;
        for (size_t i = 0; !has_all && i < reader->filled_width; i++) {
            has_all = sheet_is_name_of(&sheet->columns[column], cell_at(reader, i));
        }
    }
    return has_all;
}

static void take_header(struct reader *reader) {
    struct sheet *sheet = reader->sheet;
    size_t required = 0;
    for (size_t column = 0; column < sheet->column_count; column++) {
        struct sheet_column *at = &sheet->columns[column];
        required += at->required;
        for (size_t i = 0; !reader->error && i < reader->filled_width; i++) {
            if (sheet_is_name_of(at, cell_at(reader, i)) && at->found) {
                reader->error = sheet_two_names(sheet, reader->line, column, cell_at(reader, i));
            } else if (sheet_is_name_of(at, cell_at(reader, i))) {
                at->found =
                    bytes_copy(sheet->arena, without_byte_order_mark(cell_at(reader, i))).data;
                at->position = i;
            }
        }
    }
    reader->header = (struct header){reader->line, reader->ends->len, reader->filled_width,
                                     reader->filled_width > required};
}

static struct sheet_row row_of(const struct reader *reader) {
    struct sheet_row row = {.line = reader->line};
    for (size_t i = 0; i < reader->sheet->column_count; i++) {
        const struct sheet_column *column = &reader->sheet->columns[i];
        row.cells[i] =
            column->found ? formula_unescape(cell_at(reader, column->position)) : BYTES("");
    }
    return row;
}

static void check_title(struct reader *reader) {
    const struct sheet *sheet = reader->sheet;
    struct sheet_row row = row_of(reader);
    bool full = true;
    for (size_t i = 0; i < sheet->column_count; i++) {
        full &= !sheet->columns[i].required || row.cells[i].size > 0;
    }
    if (full && (!sheet->looks_like_data || sheet->looks_like_data(&row))) {
        reader->error =
            sheet_fault(sheet, reader->line,
                        "this looks like data, but the header is on line %zu; move or remove it",
                        reader->header.line);
    }
}

static void check_second_header(struct reader *reader) {
    for (size_t i = 0; i < reader->sheet->column_count; i++) {
        const struct sheet_column *column = &reader->sheet->columns[i];
        if (column->found && !sheet_names_match(cell_at(reader, column->position), column->found)) {
            fail(reader, "this looks like a second header, with other names or in another order");
        }
    }
}

static void pass_over_extras(const struct reader *reader) {
    struct sheet *sheet = reader->sheet;
    for (size_t position = 0; position < reader->filled_width; position++) {
        bool is_named = false;
        for (size_t i = 0; i < sheet->column_count; i++) {
            is_named |= sheet->columns[i].found && sheet->columns[i].position == position;
        }
        sheet_pass_over(sheet, is_named ? BYTES("") : cell_at(reader, position));
    }
}

/* With a cell too many or too few, there is no telling which of the others have shifted. */
static void take_row(struct reader *reader) {
    const struct header *header = &reader->header;
    size_t width = reader->ends->len;
    if (width < (header->has_extras ? header->width : header->filled_width)) {
        fail(reader, "the row has fewer cells than the header");
    } else if (header->has_extras ? width > header->width
                                  : reader->filled_width > header->filled_width) {
        fail(reader, "the row has more cells than the header; a value that contains the "
                     "delimiter needs quotes");
    } else {
        if (header->has_extras) {
            pass_over_extras(reader);
        }
        struct sheet_row row = row_of(reader);
        reader->error = sheet_take(reader->sheet, reader->input, &row);
    }
}

static void use_row(struct reader *reader) {
    if (!reader->input) {
        if (!reader->header.line && has_required_names(reader)) {
            take_header(reader);
        }
    } else if (reader->line < reader->header.line) {
        check_title(reader);
    } else if (has_required_names(reader)) {
        check_second_header(reader);
    } else {
        take_row(reader);
    }
}

static void on_row(int terminator, void *context) {
    struct reader *reader = context;
    if (!reader->error && reader->filled_width > 0) {
        use_row(reader);
    }
    bool ends_crlf = reader->after_carriage_return && terminator == '\n' && reader->ends->len == 0;
    reader->line += reader->lines_inside + !ends_crlf;
    reader->after_carriage_return = terminator == '\r';
    reader->filled_width = reader->lines_inside = 0;
    g_string_truncate(reader->text, 0);
    g_array_set_size(reader->ends, 0);
}

static int is_padding(unsigned char byte) {
    return byte == ' ';
}

static void parse(struct reader *reader, struct bytes piece) {
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL | (reader->input ? CSV_STRICT | CSV_STRICT_FINI : 0));
    csv_set_delim(&parser, (unsigned char)reader->sheet->delimiter);
    csv_set_space_func(&parser, is_padding);
    csv_set_blk_size(&parser, PARSER_GROWTH);
    g_autoptr(GString) text = reader->text = g_string_new(nullptr);
    reader->ends = arena_array(reader->sheet->arena, sizeof(gsize));
    reader->line = 1;
    while (piece.size > 0 && !reader->error) {
        if (csv_parse(&parser, piece.data, piece.size, on_cell, on_row, reader) != piece.size) {
            fail(reader, "a quotation mark is out of place; put the cell in quotes, and double it");
        } else if (csv_get_buffer_size(&parser) > SHEET_LONGEST_ROW ||
                   text->len > SHEET_LONGEST_ROW) {
            fail(reader, "the row is over 1 MiB; is a quotation mark not closed?");
        }
        piece = reader->input && !reader->error ? input_next(reader->input) : BYTES("");
    }
    if (reader->input && input_fault(reader->input)) {
        fail(reader, input_fault(reader->input));
    }
    if (csv_fini(&parser, on_cell, on_row, reader) != 0) {
        fail(reader, "a quotation mark is not closed");
    }
    csv_free(&parser);
}

static const struct error *no_header(const struct sheet *sheet, struct bytes head) {
    struct bytes first_line = {head.data, strcspn(bytes_copy(sheet->arena, head).data, "\r\n")};
    if (memchr(head.data, '\0', head.size) ||
        !g_utf8_validate_len(first_line.data, first_line.size, nullptr)) {
        return sheet_fault(sheet, 1,
                           "this is not UTF-8 text; name its --encoding, such as UTF-16 or CP949, "
                           "or save a workbook as CSV");
    }
    g_autoptr(GString) names = g_string_new(nullptr);
    g_autoptr(GString) flags = g_string_new(nullptr);
    for (const struct sheet_column *column = sheet->columns;
         column < sheet->columns + sheet->column_count; column++) {
        if (column->required) {
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", column->names[0]);
            g_string_append_printf(flags, "%s--%s", flags->len ? ", " : "", column->flag);
        }
    }
    return error_new(sheet->arena, REASON_INVALID_ARGUMENT,
                     "%s has no header row with the columns %s; it begins %s. Name others with %s",
                     sheet->name, names->str, printable_quote(sheet->arena, first_line),
                     flags->str);
}

const struct error *delimited_read(struct sheet *sheet, struct input *input, struct bytes head) {
    for (const char *delimiter = ",;\t"; *delimiter; delimiter++) {
        sheet->delimiter = *delimiter;
        struct reader search = {.sheet = sheet};
        parse(&search, head);
        if (search.header.line > 0) {
            struct reader reader = {sheet, input, search.header, .error = search.error};
            parse(&reader, head);
            return reader.error;
        }
    }
    return input_fault(input) ? sheet_fault(sheet, 1, "%s", input_fault(input))
                              : no_header(sheet, head);
}

/* An object on each line. Its keys are the columns. */
#include "cli/files/sheet.h"

#include <jansson.h>

static bool ends_number(char character) {
    return !g_ascii_isalnum(character) && !(character && strchr("+-.", character));
}

/* Jansson would make a double of a number, and round it. */
static void quote_numbers(GString *out, struct bytes line) {
    bool in_string = false;
    bool in_bare_word = false;
    bool in_number = false;
    for (size_t i = 0; i < line.size; i++) {
        char character = line.data[i];
        bool begins =
            !in_string && !in_bare_word && (g_ascii_isdigit(character) || character == '-');
        in_bare_word = !in_string && !ends_number(character);
        if (begins || (in_number && !in_bare_word)) {
            g_string_append_c(out, '"');
            in_number = begins;
        }
        g_string_append_c(out, character);
        in_string ^= character == '"';
        if (in_string && character == '\\' && i + 1 < line.size) {
            g_string_append_c(out, line.data[++i]);
        }
    }
}

static const struct error *fill_cell(struct sheet *sheet, json_t *object, size_t column,
                                     struct sheet_row *row) {
    struct sheet_column *at = &sheet->columns[column];
    json_t *value = nullptr;
    for (void *pair = json_object_iter(object); pair; pair = json_object_iter_next(object, pair)) {
        struct bytes key = bytes_of(json_object_iter_key(pair));
        if (sheet_is_name_of(at, key)) {
            if (value) {
                return sheet_two_names(sheet, row->line, column, key);
            }
            value = json_object_iter_value(pair);
            at->found = at->found ? at->found : bytes_copy(sheet->arena, key).data;
        }
    }
    row->cells[column] = json_is_string(value)
                             ? (struct bytes){json_string_value(value), json_string_length(value)}
                             : BYTES("");
    if (!value && at->required) {
        return sheet_fault(sheet, row->line, "there is no key \"%s\"; name another with --%s",
                           at->names[0], at->flag);
    }
    return !value || json_is_string(value) || json_is_null(value)
               ? nullptr
               : sheet_fault(sheet, row->line, "%s is neither text nor a number", at->found);
}

static void pass_over_extras(struct sheet *sheet, json_t *object, const struct sheet_row *row) {
    for (void *pair = json_object_iter(object); pair; pair = json_object_iter_next(object, pair)) {
        const char *text = json_string_value(json_object_iter_value(pair));
        for (size_t i = 0; i < sheet->column_count; i++) {
            text = text == row->cells[i].data ? nullptr : text;
        }
        sheet_pass_over(sheet, bytes_of(text ? text : ""));
    }
}

static const struct error *take_line(struct sheet *sheet, const struct input *input, size_t line,
                                     struct bytes text) {
    g_autoptr(GString) quoted = g_string_sized_new(2 * text.size);
    quote_numbers(quoted, without_byte_order_mark(text));
    if (strspn(quoted->str, " \t\r") == quoted->len) {
        return nullptr;
    }
    json_error_t failure;
    json_t *object = json_loadb(quoted->str, quoted->len, JSON_REJECT_DUPLICATES, &failure);
    const struct error *error = nullptr;
    if (!json_is_object(object)) {
        bool undecodable = !object && json_error_code(&failure) == json_error_invalid_utf8;
        error = sheet_fault(sheet, line, "%s; %s", object ? "this is an array" : failure.text,
                            undecodable ? "name the file's --encoding"
                                        : "each line must be one JSON object");
    }
    struct sheet_row row = {.line = line};
    for (size_t column = 0; !error && column < sheet->column_count; column++) {
        error = fill_cell(sheet, object, column, &row);
    }
    pass_over_extras(sheet, object, &row);
    error = error ? error : sheet_take(sheet, input, &row);
    json_decref(object);
    return error;
}

const struct error *json_lines_read(struct sheet *sheet, struct input *input, struct bytes head) {
    g_autoptr(GString) text = g_string_new(nullptr);
    size_t line = 1;
    const struct error *error = nullptr;
    for (struct bytes piece = head; !error && piece.size > 0;) {
        const char *end = memchr(piece.data, '\n', piece.size);
        size_t size = end ? (size_t)(end - piece.data) : piece.size;
        g_string_append_len(text, piece.data, (gssize)size);
        if (text->len > SHEET_LONGEST_ROW) {
            error = sheet_fault(sheet, line, "the line is over 1 MiB");
        } else if (end) {
            error = take_line(sheet, input, line++, (struct bytes){text->str, text->len});
            g_string_truncate(text, 0);
        }
        piece = size + 1 < piece.size ? bytes_after(piece, size + 1) : input_next(input);
    }
    if (!error && input_fault(input)) {
        return sheet_fault(sheet, line, "%s", input_fault(input));
    }
    return error ? error : take_line(sheet, input, line, (struct bytes){text->str, text->len});
}

#include "cli/files/sheet.h"

#include "cli/text/printable.h"
#include "cli/text/progress.h"

enum { ROWS_BETWEEN_LOOKS = 4096 };

const struct error *sheet_fault(const struct sheet *sheet, size_t line, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const char *cause = arena_vprintf(sheet->arena, format, values);
    va_end(values);
    return error_new(sheet->arena, REASON_INVALID_ARGUMENT, "%s, line %zu: %s", sheet->name, line,
                     cause);
}

const struct error *sheet_cell_fault(const struct sheet *sheet, const struct sheet_row *row,
                                     size_t column, const char *predicate) {
    struct arena *arena = sheet->arena;
    const struct sheet_column *at = &sheet->columns[column];
    const char *place =
        sheet->delimiter ? arena_printf(arena, "line %zu, column %zu", row->line, at->position + 1)
        : row->line      ? arena_printf(arena, "line %zu", row->line)
                         : arena_printf(arena, "at %s", printable_quote(arena, row->cells[0]));
    return error_new(arena, REASON_INVALID_ARGUMENT, "%s, %s: %s %s %s", sheet->name, place,
                     at->found ? at->found : at->names[0],
                     printable_quote(arena, row->cells[column]), predicate);
}

const struct error *sheet_two_names(const struct sheet *sheet, size_t line, size_t column,
                                    struct bytes second) {
    const struct sheet_column *at = &sheet->columns[column];
    if (sheet_names_match(second, at->found) || !at->flag) {
        return sheet_fault(sheet, line, "two columns are named %s", at->found);
    }
    return sheet_fault(sheet, line, "both \"%s\" and %s could be the %s; choose with --%s",
                       at->found, printable_quote(sheet->arena, second), at->names[0], at->flag);
}

static struct bytes without_filler(struct bytes text) {
    for (;;) {
        bool no_break = text.size >= 2 && memcmp(text.data, "\u00a0", 2) == 0;
        if (!no_break && (text.size == 0 || !text.data[0] || !strchr(" \t_-", text.data[0]))) {
            return text;
        }
        text = bytes_after(text, 1 + (size_t)no_break);
    }
}

bool sheet_names_match(struct bytes cell, const char *name) {
    /* Files that were joined end to end have one before each header. */
    cell = without_filler(without_byte_order_mark(cell));
    struct bytes wanted = without_filler(bytes_of(name));
    while (cell.size > 0 && wanted.size > 0 &&
           g_ascii_tolower(cell.data[0]) == g_ascii_tolower(wanted.data[0])) {
        cell = without_filler(bytes_after(cell, 1));
        wanted = without_filler(bytes_after(wanted, 1));
    }
    return cell.size == 0 && wanted.size == 0;
}

bool sheet_is_name_of(const struct sheet_column *column, struct bytes cell) {
    const char *const *name = column->names;
    while (*name && !sheet_names_match(cell, *name)) {
        name++;
    }
    return *name != nullptr;
}

void sheet_pass_over(struct sheet *sheet, struct bytes cell) {
    sheet->others_digest += cell.size > 0 ? bytes_hash(cell, sheet->rows) : 0;
}

const struct error *sheet_take(struct sheet *sheet, const struct input *input,
                               const struct sheet_row *row) {
    for (size_t i = 0; i < sheet->column_count; i++) {
        if (row->cells[i].size > 0 &&
            !g_utf8_validate_len(row->cells[i].data, row->cells[i].size, nullptr)) {
            return sheet_cell_fault(
                sheet, row, i,
                "is not UTF-8 text; name the file's with --encoding, such as CP949 or CP1252");
        }
    }
    if (++sheet->rows % ROWS_BETWEEN_LOOKS == 0) {
        progress_show("Checking", sheet->rows, input ? input_share(input) : -1);
    }
    return sheet->take(sheet->context, row);
}

static bool begins_like(struct bytes head, const char *pattern) {
    g_autofree char *start = g_strndup(head.data, head.size);
    return g_regex_match_simple(pattern, start, G_REGEX_RAW, 0);
}

bool sheet_is_named_as_json(const char *path) {
    return g_regex_match_simple("\\.(jsonl|ndjson|json)(\\.gz)?$", path,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

const struct error *sheet_read(struct sheet *sheet, const char *path, const char *encoding) {
    sheet->name = strcmp(path, "-") == 0 ? "standard input" : path;
    struct input *input = nullptr;
    const struct error *error = input_open(sheet->arena, path, encoding, &input);
    if (error) {
        return error;
    }
    struct bytes head = input_next(input);
    if (head.size == 0 && input_fault(input)) {
        return sheet_fault(sheet, 1, "%s", input_fault(input));
    }
    if (head.size == 0) {
        return sheet_is_named_as_json(path) ? nullptr : sheet_fault(sheet, 1, "the file is empty");
    }
    if (begins_like(head, "^\\s*\\[\\s*\\{")) {
        return sheet_fault(sheet, 1, "this is a JSON array; `jq -c '.[]'` makes JSON Lines of it");
    }
    return begins_like(head, "^\\s*\\{\\s*\"") ? json_lines_read(sheet, input, head)
                                               : delimited_read(sheet, input, head);
}

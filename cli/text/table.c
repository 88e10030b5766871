#include "cli/text/table.h"

#include "base/clock.h"
#include "base/flags.h"
#include "cli/text/decimal.h"
#include "cli/text/json.h"
#include "cli/text/printable.h"

const char *enum_short_name(struct arena *arena, const char *name) {
    const char *last = strrchr(name, '_');
    g_autofree char *word = g_ascii_strdown(last ? last + 1 : name, -1);
    return arena_printf(arena, "%s", strcmp(word, "unspecified") == 0 ? "" : word);
}

static const char *time_cell(struct arena *arena, const char *text, GTimeZone *zone) {
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, nullptr);
    g_autoptr(GDateTime) local = time ? g_date_time_to_timezone(time, zone) : nullptr;
    g_autofree char *shown = local ? g_date_time_format(local, "%F %T%:z") : nullptr;
    return arena_printf(arena, "%s", shown ? shown : text);
}

/* Exact if it is round, as a setting is, and otherwise as near as a person cares. */
static const char *duration_cell(struct arena *arena, const char *text) {
    int64_t ms = decimal_read((struct bytes){text, strcspn(text, "s")}, 3, MARK_POINT).value;
    if (ms < SECOND_MS || ms % SECOND_MS == 0) {
        return flags_format_duration(arena, ms);
    }
    int64_t unit = ms > 2 * DAY_MS ? DAY_MS : ms > 2 * HOUR_MS ? HOUR_MS : MINUTE_MS;
    return ms > 2 * MINUTE_MS ? flags_format_duration(arena, ms - ms % unit)
                              : arena_printf(arena, "%.1fs", (double)ms / SECOND_MS);
}

const char *table_cell(struct arena *arena, const json_t *value, enum style style,
                       GTimeZone *zone) {
    const char *text = json_string_value(value);
    if (!text) {
        return json_is_integer(value) ? decimal_format(arena, json_integer_value(value), 0) : "";
    }
    switch (style) {
    case STYLE_TIME:
        return time_cell(arena, text, zone);
    case STYLE_DURATION:
        return duration_cell(arena, text);
    case STYLE_WORD:
        return enum_short_name(arena, text);
    default:
        return printable(arena, bytes_of(text));
    }
}

static int width_of(const char *text) {
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
    }
    return width;
}

static bool is_blank(const char *cell) {
    return !*cell || strcmp(cell, "0") == 0;
}

struct laid_column {
    const char **cells; /* The heading first. */
    int width;
    bool to_the_right;
};

static void append_line(GString *out, const GArray *laid, size_t line) {
    g_autoptr(GString) text = g_string_new(nullptr);
    for (guint i = 0; i < laid->len; i++) {
        const struct laid_column *column = &g_array_index(laid, struct laid_column, i);
        int padding = column->width - width_of(column->cells[line]);
        g_string_append_printf(text, "%*s%s%*s  ", column->to_the_right ? padding : 0, "",
                               column->cells[line], column->to_the_right ? 0 : padding, "");
    }
    g_string_append_printf(out, "%s\n", g_strchomp(text->str));
}

void table_append(GString *out, struct arena *arena, const struct column *columns, json_t *rows,
                  GTimeZone *zone) {
    size_t count = json_array_size(rows);
    GArray *laid = arena_array(arena, sizeof(struct laid_column));
    for (const struct column *column = columns; column->heading; column++) {
        struct laid_column next = {
            ARENA_NEW(arena, const char *, count + 1), width_of(column->heading),
            column->style == STYLE_NUMBER || column->style == STYLE_DURATION};
        next.cells[0] = column->heading;
        bool wanted = !column->optional;
        for (size_t i = 0; i < count; i++) {
            const char *cell = next.cells[i + 1] = table_cell(
                arena, json_at(json_array_get(rows, i), column->path), column->style, zone);
            int width = width_of(cell);
            next.width = MAX(next.width, width);
            wanted |= !is_blank(cell);
        }
        g_array_append_vals(laid, &next, wanted);
    }
    /* A plain list is handier in a pipe without a heading. */
    for (size_t line = g_strcmp0(columns->heading, "") == 0; line <= count; line++) {
        append_line(out, laid, line);
    }
}

void table_append_record(GString *out, struct arena *arena, const struct column *columns,
                         json_t *row, GTimeZone *zone) {
    int width = 0;
    for (const struct column *column = columns; column->heading; column++) {
        width = MAX(width, (int)strlen(column->heading));
    }
    for (const struct column *column = columns; column->heading; column++) {
        const char *cell = table_cell(arena, json_at(row, column->path), column->style, zone);
        if (column->optional ? !is_blank(cell) : *cell) {
            g_string_append_printf(out, "%-*s  %s\n", width, column->heading, cell);
        }
    }
}

#include "cli/print.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

static int width_of(const char *text) {
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
    }
    return width;
}

void print_table(const char *alignment, const char *const *cells, size_t rows) {
    size_t columns = strlen(alignment);
    g_autofree int *widths = g_new0(int, columns);
    for (size_t i = 0; i < rows * columns; i++) {
        int width = width_of(cells[i]);
        widths[i % columns] = MAX(widths[i % columns], width);
    }
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = 0; i < rows * columns; i++) {
        int padding = widths[i % columns] - width_of(cells[i]);
        bool right = alignment[i % columns] == 'r';
        g_string_append_printf(line, "%*s%s%*s  ", right ? padding : 0, "", cells[i],
                               right ? 0 : padding, "");
        if ((i + 1) % columns == 0) {
            puts(g_strchomp(line->str));
            g_string_truncate(line, 0);
        }
    }
}

const char *printable(struct arena *arena, struct bytes text) {
    g_autofree char *valid = g_utf8_make_valid(text.size ? text.data : "", (gssize)text.size);
    g_autoptr(GString) safe = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '\n') {
            g_string_append(safe, "\\n");
        } else if (g_unichar_iscntrl(character)) {
            g_string_append_printf(safe, "\\x%02x", character);
        } else {
            g_string_append_unichar(safe, character);
        }
    }
    return arena_printf(arena, "%s", safe->str);
}

const char *printable_view(struct arena *arena, const Rankfeed__V1__View *view) {
    if (view->kind != RANKFEED__V1__VIEW_KIND__VIEW_KIND_SNAPSHOT) {
        bool live = view->kind == RANKFEED__V1__VIEW_KIND__VIEW_KIND_LIVE;
        return arena_printf(arena, "%" PRId64 " members; %s.", view->total,
                            live ? "live" : "final");
    }
    return view->version == 0 ? "No snapshot yet: others appear after the board's next refresh."
                              : arena_printf(arena, "%" PRId64 " members; snapshot %" PRId64 ".",
                                             view->total, view->version);
}

#include "cli/text/printable.h"

enum { LONGEST_QUOTE = 60 };

/* These break the line, or turn the rest of it around. */
static bool disturbs_layout(gunichar character) {
    return (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

const char *printable(struct arena *arena, struct bytes text) {
    g_autofree char *valid = g_utf8_make_valid(text.size ? text.data : "", (gssize)text.size);
    g_autoptr(GString) safe = g_string_new(nullptr);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '\n') {
            g_string_append(safe, "\\n");
        } else if (g_unichar_iscntrl(character)) {
            g_string_append_printf(safe, "\\x%02x", character);
        } else if (disturbs_layout(character)) {
            g_string_append_printf(safe, "\\u%04x", character);
        } else {
            g_string_append_unichar(safe, character);
        }
    }
    return arena_printf(arena, "%s", safe->str);
}

void printable_append_json(GString *out, struct bytes json) {
    const char *plain = json.data;
    for (const char *at = plain; at < json.data + json.size; at = g_utf8_next_char(at)) {
        gunichar character = (uint8_t)*at < 0x7f ? ' ' : g_utf8_get_char(at);
        if (character != ' ' && (g_unichar_iscntrl(character) || disturbs_layout(character))) {
            g_string_append_printf(g_string_append_len(out, plain, at - plain), "\\u%04x",
                                   character);
            plain = g_utf8_next_char(at);
        }
    }
    g_string_append_len(out, plain, json.data + json.size - plain);
}

const char *printable_quote(struct arena *arena, struct bytes text) {
    return arena_printf(arena, "\"%s%s\"",
                        printable(arena, (struct bytes){text.data, MIN(text.size, LONGEST_QUOTE)}),
                        text.size > LONGEST_QUOTE ? "..." : "");
}

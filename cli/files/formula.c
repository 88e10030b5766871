#include "cli/files/formula.h"

static bool is_one_of(char character, const char *set) {
    return character && strchr(set, character);
}

static bool may_begin_cell(const char *text, size_t index) {
    char before = (char)(index ? text[index - 1] : ';');
    return before == ';' || before == '\t' || before == '\r' || before == '\n';
}

/* Apostrophes are looked past, so that one of the user's own is never taken for ours. */
static bool opens_formula(struct bytes text) {
    size_t i = 0;
    while (i < text.size && is_one_of(text.data[i], "'\" ")) {
        i++;
    }
    return i < text.size && is_one_of(text.data[i], "=+-@\t\r");
}

void formula_escape(GString *out, struct bytes text) {
    for (size_t i = 0; i < text.size; i++) {
        if (may_begin_cell(text.data, i) && opens_formula(bytes_after(text, i))) {
            g_string_append_c(out, '\'');
        }
        g_string_append_c(out, text.data[i]);
    }
}

struct bytes formula_unescape(struct bytes text) {
    if (!memchr(text.data, '\'', text.size)) {
        return text;
    }
    char *out = (char *)text.data;
    size_t size = 0;
    bool at_start = true;
    for (size_t i = 0; i < text.size; i++) {
        bool ours = at_start && text.data[i] == '\'' && opens_formula(bytes_after(text, i + 1));
        at_start = may_begin_cell(text.data, i + 1);
        out[size] = text.data[i];
        size += !ours;
    }
    out[size] = '\0';
    return (struct bytes){out, size};
}

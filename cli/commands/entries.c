#include "cli/commands/entries.h"

#include "cli/text/json.h"

#include <inttypes.h>

void view_show(struct invocation *invocation, json_t *reply, GString *out) {
    struct arena *arena = invocation->arena;
    const char *kind = enum_short_name(arena, json_text_at(reply, "view.kind"));
    int64_t total = json_number_at(reply, "view.total");
    int64_t version = json_number_at(reply, "view.version");
    if (strcmp(kind, "snapshot") == 0 && version == 0) {
        g_string_append(out, "No snapshot yet: others appear after the board's next refresh.\n");
        return;
    }
    g_string_append_printf(out, "%" PRId64 " member%s; %s", total, total == 1 ? "" : "s", kind);
    if (version > 0) {
        g_string_append_printf(out, ", version %" PRId64, version);
    }
    json_t *start = json_at(reply, "view.period_start_time");
    if (start) {
        g_string_append_printf(out, "; the period from %s",
                               table_cell(arena, start, STYLE_TIME, invocation_zone(invocation)));
    }
    g_string_append(out, ".\n");
}

static const struct column columns[] = {
    COLUMN("RANK", "rank", STYLE_NUMBER),
    COLUMN("IN GROUP", "group_rank", STYLE_NUMBER, .optional = true),
    COLUMN("MEMBER", "member_id", STYLE_TEXT),
    COLUMN("SCORE", "score", STYLE_NUMBER),
    COLUMN("SUBSCORE", "subscore", STYLE_NUMBER, .optional = true),
    COLUMN("METADATA", "metadata", STYLE_TEXT, .optional = true),
    COLUMN("BASE64", "metadata_base64", STYLE_TEXT, .optional = true),
    COLUMN("", "note", STYLE_TEXT),
    {},
};

static const char *viewer_of(const struct invocation *invocation) {
    const char *viewer = argument(invocation, "MEMBER");
    viewer = viewer ? viewer : argument(invocation, "USER");
    return viewer ? viewer : argument(invocation, "viewer");
}

void entries_show(struct invocation *invocation, json_t *reply, GString *out) {
    json_t *entries = json_at(reply, "entries");
    json_t *viewer_entry = json_at(reply, "viewer_entry");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        const char *id = json_text_at(entry, "member_id");
        bool is_viewer = g_strcmp0(id, viewer_of(invocation)) == 0;
        const char *note = json_is_true(json_at(entry, "hidden")) ? "hidden"
                           : !*id                                 ? "erased"
                           : is_viewer                            ? "<"
                                                                  : "";
        json_object_set_new(entry, "note", json_string(note));
        if (viewer_entry && (is_viewer || i + 1 == json_array_size(entries))) {
            (void)(is_viewer || json_array_append(entries, viewer_entry));
            viewer_entry = nullptr;
        }
    }
    table_append(out, invocation->arena, columns, entries, nullptr);
    json_t *missing = json_at(reply, "missing_member_ids");
    for (size_t i = 0; i < json_array_size(missing); i++) {
        g_string_append_printf(
            out, "%s has no score.\n",
            table_cell(invocation->arena, json_array_get(missing, i), STYLE_TEXT, nullptr));
    }
    view_show(invocation, reply, out);
}

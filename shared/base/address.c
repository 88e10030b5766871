#include "base/address.h"

#include <stdint.h>
#include <string.h>

bool address_parse(struct arena *arena, const char *text, struct address *address) {
    const char *colon = strrchr(text, ':');
    guint64 port = 0;
    if (!g_regex_match_simple("^([\\w.:%-]+|\\[[\\w:.%]+\\]):\\d+\\z", text, 0, 0) ||
        !g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT16_MAX, &port, nullptr)) {
        return false;
    }
    int brackets = *text == '[';
    address->host =
        arena_printf(arena, "%.*s", (int)(colon - text) - 2 * brackets, text + brackets);
    address->port = (int)port;
    return true;
}

bool address_is_loopback(struct address address) {
    return g_regex_match_simple("^(localhost|127(\\.\\d+){3}|::1)$", address.host, 0, 0);
}

const char *address_text(struct arena *arena, struct address address) {
    return !address.host               ? ""
           : strchr(address.host, ':') ? arena_printf(arena, "[%s]:%d", address.host, address.port)
                                       : arena_printf(arena, "%s:%d", address.host, address.port);
}

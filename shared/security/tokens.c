#include "security/tokens.h"

#include <openssl/crypto.h>

enum {
    SHORTEST_TOKEN = 16,
    LONGEST_TOKEN = 512,
    MOST_TOKENS = 100,
};

static const struct {
    const char *name;
    enum role role;
} roles[] = {
    {"read", ROLE_READ}, {"write", ROLE_WRITE}, {"admin", ROLE_ADMIN}, {"internal", ROLE_INTERNAL}};

const char *access_name(enum access access) {
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        if (roles[i].role & (enum role)access) {
            return roles[i].name;
        }
    }
    return "none";
}

bool token_is_well_formed(const char *secret) {
    return g_regex_match_simple("^[\\w.~+/=-]+\\z", secret, G_REGEX_RAW, 0) &&
           g_str_is_ascii(secret);
}

/* Returns what is wrong with it, or null. */
static const char *read_line(struct arena *arena, const char *line, struct tokens earlier,
                             struct token *token) {
    g_auto(GStrv) words = g_regex_split_simple("[ \t]+", line, G_REGEX_RAW, 0);
    *token = (struct token){};
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        token->role =
            g_ascii_strcasecmp(words[0], roles[i].name) == 0 ? roles[i].role : token->role;
    }
    if (!token->role || !words[1] || (words[2] && *words[2] != '#')) {
        return "must be a role (read, write, admin or internal), a space and a token";
    }
    token->secret = bytes_copy(arena, bytes_of(words[1]));
    if (token->secret.size < SHORTEST_TOKEN || token->secret.size > LONGEST_TOKEN ||
        !token_is_well_formed(words[1])) {
        return "has a token that is not 16 to 512 letters, digits and characters of -._~+/=";
    }
    return tokens_role_of(earlier, token->secret) != ROLE_STRANGER ? "repeats a token"
           : earlier.count == MOST_TOKENS                          ? "is past the 100th token"
                                                                   : nullptr;
}

const struct error *tokens_parse(struct arena *arena, struct bytes text, struct tokens *tokens) {
    if (memchr(text.data, '\0', text.size)) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "it is not UTF-8 text; is it UTF-16?");
    }
    g_auto(GStrv) lines = g_regex_split_simple("\r\n?|\n", text.data, G_REGEX_RAW, 0);
    struct token *read = ARENA_NEW(arena, struct token, MOST_TOKENS + 1);
    *tokens = (struct tokens){read, 0};
    for (size_t i = 0; lines[i]; i++) {
        const char *line = g_strstrip(lines[i]);
        if (!*line || *line == '#') {
            continue;
        }
        const char *fault = read_line(arena, line, *tokens, &read[tokens->count]);
        if (fault) {
            return error_new(arena, REASON_INVALID_ARGUMENT, "line %zu %s", i + 1, fault);
        }
        tokens->count++;
    }
    return tokens->count > 0 ? nullptr
                             : error_new(arena, REASON_INVALID_ARGUMENT, "it has no token");
}

enum role tokens_role_of(struct tokens tokens, struct bytes secret) {
    enum role role = ROLE_STRANGER;
    for (const struct token *token = tokens.at; token < tokens.at + tokens.count; token++) {
        if (token->secret.size == secret.size &&
            CRYPTO_memcmp(token->secret.data, secret.data, secret.size) == 0) {
            role = token->role;
        }
    }
    return role;
}

const char *tokens_first_with(struct tokens tokens, enum role role) {
    for (size_t i = 0; i < tokens.count; i++) {
        if (tokens.at[i].role == role) {
            return tokens.at[i].secret.data;
        }
    }
    return nullptr;
}

/* Bearer tokens, and what each may do. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* What a method needs. A caller has a set of them. */
enum access {
    ACCESS_NOBODY = 0, /* So a method that does not say is closed. */
    ACCESS_ANYONE = 1,
    ACCESS_READ = 2,
    ACCESS_WRITE = 4,
    ACCESS_ADMIN = 8,
    ACCESS_INTERNAL = 16,
};

enum role {
    ROLE_STRANGER = ACCESS_ANYONE,
    ROLE_READ = ROLE_STRANGER | ACCESS_READ,
    ROLE_WRITE = ROLE_READ | ACCESS_WRITE,
    ROLE_ADMIN = ROLE_WRITE | ACCESS_ADMIN,
    ROLE_INTERNAL = ROLE_READ | ACCESS_INTERNAL,
    ROLE_TRUSTED = ROLE_ADMIN | ROLE_INTERNAL, /* Where callers are not told apart. */
};

struct token {
    struct bytes secret;
    enum role role;
};

struct tokens {
    const struct token *at;
    size_t count;
};

/* Each line is a role and a token. A NUL must follow the text. No error repeats any of it. */
const struct error *tokens_parse(struct arena *arena, struct bytes text, struct tokens *tokens);

/* Whether it could be sent as a header's value. */
bool token_is_well_formed(const char *secret);

/* Its time tells nothing of how much of a token was right. */
enum role tokens_role_of(struct tokens tokens, struct bytes secret);

/* Null if there is none. */
const char *tokens_first_with(struct tokens tokens, enum role role);

/* The name of the least role that has it. */
const char *access_name(enum access access);

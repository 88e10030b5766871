/* A program's tokens and certificates, which follow their files while it runs. */
#pragma once

#include "security/tokens.h"

/* Each is a flag. */
enum secret_file {
    FILE_TOKENS,
    FILE_CERTIFICATE,
    FILE_KEY,
    FILE_CLIENT_CA, /* Signs those who may call this program. */
    FILE_CA,        /* Signs those whom it calls. */
    SECRET_FILES,
};

/* What the files held at one time. It stays good, and unchanged, as long as the keyring. */
struct keys {
    const char *texts[SECRET_FILES]; /* Null where there is no file. */
    struct tokens tokens;
    int64_t expiry_s; /* Of the certificate. */
};

struct keyring;

/* `paths` has null for the files that are not used, and must last as long as `arena`. */
const struct error *keyring_open(struct arena *arena, const char *const paths[SECRET_FILES],
                                 struct keyring **keyring);

/* Refuses tokens that lack one, now and from now on. */
const struct error *keyring_require_internal_token(struct keyring *keyring, struct arena *arena);

/* Until its arena is freed, takes up the files whenever they change and are fit to use. */
void keyring_watch(struct keyring *keyring);

/* From any thread. */
const struct keys *keyring_keys(const struct keyring *keyring);

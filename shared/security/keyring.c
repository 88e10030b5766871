/* The files are compared by their contents, which is right however they are replaced: in place,
 * by renaming, or through the links that Kubernetes swaps. */
#include "security/keyring.h"

#include "base/log.h"
#include "base/metrics.h"
#include "loop/group.h"
#include "security/certificate.h"

#include <stdatomic.h>

enum { CHECK_EVERY_MS = 1000 };

static const char *const flag_names[SECRET_FILES] = {"--tokens-file", "--tls-cert", "--tls-key",
                                                     "--tls-client-ca", "--tls-ca"};
static const char byte_order_mark[] = "\xEF\xBB\xBF";

struct keyring {
    struct arena *arena;
    const char *const *paths;
    _Atomic(const struct keys *) keys;
    struct group watcher;
    bool needs_internal_token;
};

struct reading {
    struct arena *arena;
    const char *const *paths;
    struct bytes texts[SECRET_FILES];
    const struct error *error;
};

static void read_files(void *context) {
    struct reading *reading = context;
    for (enum secret_file file = 0; !reading->error && file < SECRET_FILES; file++) {
        char *text = nullptr;
        gsize size = 0;
        g_autoptr(GError) failure = nullptr;
        if (reading->paths[file] &&
            !g_file_get_contents(reading->paths[file], &text, &size, &failure)) {
            reading->error = error_new(reading->arena, REASON_INVALID_ARGUMENT, "%s: %s",
                                       flag_names[file], failure->message);
        } else if (text) {
            arena_defer(reading->arena, g_free, text);
            size_t skipped = g_str_has_prefix(text, byte_order_mark) ? strlen(byte_order_mark) : 0;
            reading->texts[file] = bytes_after((struct bytes){text, size}, skipped);
        }
    }
}

static const struct error *check_file(struct reading *reading, enum secret_file file,
                                      struct keys *keys) {
    struct arena *arena = reading->arena;
    const char *text = keys->texts[file];
    const char *fault = nullptr;
    if (file == FILE_TOKENS) {
        const struct error *error = tokens_parse(arena, reading->texts[file], &keys->tokens);
        fault = error ? error->message : nullptr;
    } else if (file == FILE_KEY) {
        fault = certificate_has_key(keys->texts[FILE_CERTIFICATE], text)
                    ? nullptr
                    : "it is not the certificate's key, in PEM and without a passphrase";
    } else if (!certificates_read(text,
                                  file == FILE_CERTIFICATE ? &keys->expiry_s : &(int64_t){})) {
        fault = "it is not certificates in PEM";
    }
    return fault ? error_new(arena, REASON_INVALID_ARGUMENT, "%s %s: %s", flag_names[file],
                             reading->paths[file], fault)
                 : nullptr;
}

static bool is_same(const struct reading *reading, const struct keys *keys) {
    bool same = keys != nullptr;
    for (enum secret_file file = 0; same && file < SECRET_FILES; file++) {
        same = g_strcmp0(reading->texts[file].data, keys->texts[file]) == 0;
    }
    return same;
}

static const struct error *check_internal_token(const struct keys *keys, struct arena *arena) {
    return keys->tokens.count == 0 || tokens_first_with(keys->tokens, ROLE_INTERNAL)
               ? nullptr
               : error_new(arena, REASON_INVALID_ARGUMENT,
                           "--tokens-file has no internal token, which is needed to call ranking");
}

const struct error *keyring_require_internal_token(struct keyring *keyring, struct arena *arena) {
    keyring->needs_internal_token = true;
    return check_internal_token(keyring->keys, arena);
}

static void free_arena(void *arena) {
    arena_free(arena);
}

static const struct error *load(struct keyring *keyring, struct arena *arena) {
    struct reading reading = {arena_new(), .paths = keyring->paths};
    loop_offload(read_files, &reading);
    const struct error *error = reading.error;
    bool changed = !is_same(&reading, keyring->keys);
    struct keys *keys = ARENA_NEW(reading.arena, struct keys, 1);
    for (enum secret_file file = 0; !error && changed && file < SECRET_FILES; file++) {
        keys->texts[file] = reading.texts[file].data;
        error = keys->texts[file] ? check_file(&reading, file, keys) : nullptr;
    }
    error = error || !keyring->needs_internal_token ? error_copy(arena, error)
                                                    : check_internal_token(keys, arena);
    if (error || !changed) {
        arena_free(reading.arena);
    } else {
        arena_defer(keyring->arena, free_arena, reading.arena);
        keyring->keys = keys;
    }
    return error;
}

static void destroy(void *context) {
    struct keyring *keyring = context;
    group_stop(&keyring->watcher);
    arena_free(keyring->arena);
}

const struct error *keyring_open(struct arena *arena, const char *const paths[SECRET_FILES],
                                 struct keyring **opened) {
    if (!paths[FILE_CERTIFICATE] != !paths[FILE_KEY]) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "--tls-cert and --tls-key go together");
    }
    if (paths[FILE_CLIENT_CA] && !paths[FILE_CERTIFICATE]) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "--tls-client-ca needs --tls-cert");
    }
    struct keyring *keyring = *opened = ARENA_NEW(arena, struct keyring, 1);
    keyring->arena = arena_new();
    keyring->paths = paths;
    arena_defer(arena, destroy, keyring);
    return load(keyring, arena);
}

static void watch(void *context) {
    struct keyring *keyring = context;
    g_autofree char *last_cause = nullptr;
    while (!fiber_sleep(CHECK_EVERY_MS)) {
        struct arena *arena = arena_new();
        const struct keys *before = keyring->keys;
        const struct error *error = load(keyring, arena);
        if (error && g_strcmp0(error->message, last_cause) != 0) {
            LOG(LOG_ERROR, "keeping the old tokens and certificates", "cause", error->message);
        } else if (keyring->keys != before) {
            LOG(LOG_INFO, "took up new tokens or certificates");
        }
        metric_set(METRIC_SECRETS_STALE, error != nullptr);
        g_free(last_cause);
        last_cause = error ? g_strdup(error->message) : nullptr;
        arena_free(arena);
    }
}

void keyring_watch(struct keyring *keyring) {
    bool has_file = false;
    for (enum secret_file file = 0; file < SECRET_FILES; file++) {
        has_file |= keyring->paths[file] != nullptr;
    }
    if (has_file) {
        group_spawn(&keyring->watcher, watch, keyring);
    }
}

const struct keys *keyring_keys(const struct keyring *keyring) {
    return keyring->keys;
}

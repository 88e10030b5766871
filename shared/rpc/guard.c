#include "rpc/guard.h"

#include <stdatomic.h>

/* Without tokens, the common name of the certificates that may call internal methods. */
static const char internal_name[] = "rankfeed-internal";
static const char bearer[] = "Bearer ";

struct handshakes {
    const struct keyring *keyring;
    _Atomic(const struct keys *) in_use;
};

/* gRPC asks before each handshake, on any thread. */
static grpc_ssl_certificate_config_reload_status
fetch_certificate(void *context, grpc_ssl_server_certificate_config **config) {
    struct handshakes *handshakes = context;
    const struct keys *keys = keyring_keys(handshakes->keyring);
    if (atomic_exchange(&handshakes->in_use, keys) == keys) {
        return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    }
    grpc_ssl_pem_key_cert_pair pair = {keys->texts[FILE_KEY], keys->texts[FILE_CERTIFICATE]};
    /* It insists on an authority, even if it is to ask callers for no certificate. */
    const char *authority =
        keys->texts[keys->texts[FILE_CLIENT_CA] ? FILE_CLIENT_CA : FILE_CERTIFICATE];
    *config = grpc_ssl_server_certificate_config_create(authority, &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
}

grpc_server_credentials *guard_credentials(struct arena *arena, const struct keyring *keyring) {
    const struct keys *keys = keyring ? keyring_keys(keyring) : nullptr;
    if (!keys || !keys->texts[FILE_CERTIFICATE]) {
        return grpc_insecure_server_credentials_create();
    }
    struct handshakes *handshakes = ARENA_NEW(arena, struct handshakes, 1);
    handshakes->keyring = keyring;
    return grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            keys->texts[FILE_CLIENT_CA] ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
                                        : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE,
            fetch_certificate, handshakes));
}

static bool has_internal_certificate(grpc_call *call) {
    grpc_auth_context *peer = grpc_call_auth_context(call);
    grpc_auth_property_iterator names =
        grpc_auth_context_find_properties_by_name(peer, GRPC_X509_CN_PROPERTY_NAME);
    const grpc_auth_property *name = grpc_auth_property_iterator_next(&names);
    bool internal = name && bytes_equal((struct bytes){name->value, name->value_length},
                                        bytes_of(internal_name));
    grpc_auth_context_release(peer);
    return internal;
}

static enum role role_of(const struct keys *keys, const struct call *call) {
    if (keys && keys->tokens.count > 0) {
        struct bytes header = rpc_header(&call->public, BYTES("authorization"));
        bool is_bearer = header.size > strlen(bearer) &&
                         g_ascii_strncasecmp(header.data, bearer, strlen(bearer)) == 0;
        return is_bearer ? tokens_role_of(keys->tokens, bytes_after(header, strlen(bearer)))
                         : ROLE_STRANGER;
    }
    bool must_tell =
        keys && keys->texts[FILE_CLIENT_CA] && call->route->method->access == ACCESS_INTERNAL;
    return must_tell && !has_internal_certificate(call->grpc) ? ROLE_ADMIN : ROLE_TRUSTED;
}

const struct error *guard_check(const struct keyring *keyring, const struct call *call) {
    static const struct error stranger = {
        CODE_UNAUTHENTICATED, REASON_UNAUTHENTICATED,
        "the authorization header must be \"Bearer\" and a token that this server knows"};
    enum role role = role_of(keyring ? keyring_keys(keyring) : nullptr, call);
    return role & (enum role)call->route->method->access ? nullptr
           : role == ROLE_STRANGER                       ? &stranger
                                                         : call->route->denial;
}

#include "rpc/channel.h"

#include "base/log.h"

static grpc_arg string_arg(const char *key, const char *value) {
    return (grpc_arg){.type = GRPC_ARG_STRING, .key = (char *)key, .value.string = (char *)value};
}

static grpc_channel_credentials *credentials_for(const struct rpc_peer *peer) {
    if (!peer->tls) {
        return grpc_insecure_credentials_create();
    }
    const char *const *texts = keyring_keys(peer->keyring)->texts;
    grpc_ssl_pem_key_cert_pair own = {texts[FILE_KEY], texts[FILE_CERTIFICATE]};
    return grpc_ssl_credentials_create(texts[FILE_CA] ? texts[FILE_CA] : texts[FILE_CLIENT_CA],
                                       own.private_key ? &own : nullptr, nullptr, nullptr);
}

grpc_channel *channel_open(const struct rpc_peer *peer) {
    grpc_arg args[] = {
        integer_arg(GRPC_ARG_MINIMAL_STACK, 1),
        integer_arg(GRPC_ARG_ENABLE_CHANNELZ, 0),
        integer_arg(DEADLINE_CHECKS_ARG, 1),
        integer_arg(GRPC_ARG_ENABLE_RETRIES, 0),
        integer_arg(GRPC_ARG_ENABLE_HTTP_PROXY, 0),
        integer_arg(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, 64 * 1024 * 1024),
        string_arg(GRPC_ARG_LB_POLICY_NAME, "round_robin"),
        /* The defaults would leave a restarted peer unused for up to two minutes. */
        integer_arg(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100),
        integer_arg(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500),
        integer_arg(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000),
        /* Or a replica whose machine has vanished would keep its share of the calls. */
        integer_arg(GRPC_ARG_KEEPALIVE_TIME_MS, 2 * LEAST_PING_INTERVAL_MS),
        string_arg(GRPC_SSL_TARGET_NAME_OVERRIDE_ARG, peer->tls_name),
    };
    grpc_channel_credentials *credentials = credentials_for(peer);
    grpc_channel *channel =
        grpc_channel_create(peer->address, credentials,
                            &(grpc_channel_args){G_N_ELEMENTS(args) - !peer->tls_name, args});
    grpc_channel_credentials_release(credentials);
    /* So that a first call with a short timeout need not pay for connecting. */
    grpc_channel_check_connectivity_state(channel, true);
    return channel;
}

static void add_header(struct outgoing_headers *headers, const char *key, const char *value) {
    headers->at[headers->count++] = (grpc_metadata){.key = grpc_slice_from_static_string(key),
                                                    .value = grpc_slice_from_copied_string(value)};
}

struct outgoing_headers channel_headers(const struct rpc_peer *peer) {
    struct outgoing_headers headers = {};
    const char *token = peer->token || !peer->keyring
                            ? peer->token
                            : tokens_first_with(keyring_keys(peer->keyring)->tokens, ROLE_INTERNAL);
    if (token) {
        g_autofree char *value = g_strconcat("Bearer ", token, nullptr);
        add_header(&headers, "authorization", value);
    }
    if (log_traceparent()) {
        add_header(&headers, "traceparent", log_traceparent());
    }
    return headers;
}

void channel_free_headers(struct outgoing_headers *headers) {
    for (size_t i = 0; i < headers->count; i++) {
        grpc_slice_unref(headers->at[i].value);
    }
}

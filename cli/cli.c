#include "cli/cli.h"

#include "base/clock.h"
#include "service/addresses.h"

#include "grpc/health/v1/health.pb-c.h"

static const ProtobufCServiceDescriptor *const services[PEERS][3] = {
    [PEER_RANKING] = {&rankfeed__v1__ranking_service__descriptor,
                      &rankfeed__v1__recent_service__descriptor},
    [PEER_SCHEDULER] = {&rankfeed__v1__snapshot_service__descriptor},
    [PEER_FEED] = {&rankfeed__v1__feed_service__descriptor},
};

const struct flag *cli_flags(struct cli *cli) {
    struct flag flags[] = {
        {"ranking", "ADDRESS", RANKING_ADDRESS, "The ranking service",
         .text = &cli->addresses[PEER_RANKING]},
        {"scheduler", "ADDRESS", SCHEDULER_ADDRESS, "The scheduler service",
         .text = &cli->addresses[PEER_SCHEDULER]},
        {"feed", "ADDRESS", FEED_ADDRESS, "The feed service", .text = &cli->addresses[PEER_FEED]},
        {"timeout", "DURATION", "5m", "How long one call may take", .duration_ms = &cli->timeout_ms,
         .min = 1, .max = DAY_MS},
        {"token", "TOKEN", nullptr, "A bearer token. Other users cannot see RANKFEED_TOKEN",
         .text = &cli->credentials.token},
        {"tls", nullptr, nullptr, "Use TLS, as any of the next four options does",
         .on = &cli->credentials.tls},
        {"tls-ca", "FILE", nullptr,
         "Who signs the servers' certificates (default: the system's list)",
         .text = &cli->secret_paths[FILE_CA]},
        {"tls-name", "NAME", nullptr, "What they must name (default: the host)",
         .text = &cli->credentials.tls_name},
        {"tls-cert", "FILE", nullptr, "A certificate to show them",
         .text = &cli->secret_paths[FILE_CERTIFICATE]},
        {"tls-key", "FILE", nullptr, "Its key", .text = &cli->secret_paths[FILE_KEY]},
        {},
    };
    for (struct flag *flag = flags; flag->name; flag++) {
        flag->hidden = true;
    }
    return arena_copy(cli->arena, flags, sizeof flags);
}

const struct error *cli_open(struct cli *cli) {
    struct rpc_peer *credentials = &cli->credentials;
    if (credentials->token && !token_is_well_formed(credentials->token)) {
        return error_new(cli->arena, REASON_INVALID_ARGUMENT,
                         "--token must be the token alone, with no role or spaces");
    }
    struct keyring *keyring = nullptr;
    const struct error *error = keyring_open(cli->arena, cli->secret_paths, &keyring);
    credentials->keyring = keyring;
    credentials->tls |=
        cli->secret_paths[FILE_CA] || cli->secret_paths[FILE_CERTIFICATE] || credentials->tls_name;
    return error;
}

static struct rpc_client *connect_to(const struct cli *cli, struct arena *arena,
                                     const char *address,
                                     const ProtobufCServiceDescriptor *const *served) {
    struct rpc_peer peer = cli->credentials;
    peer.address = address;
    return rpc_client_new(arena, peer, served);
}

static bool serves(enum peer peer, const ProtobufCMessage *request) {
    for (const ProtobufCServiceDescriptor *const *service = services[peer]; *service; service++) {
        for (unsigned i = 0; i < (*service)->n_methods; i++) {
            if ((*service)->methods[i].input == request->descriptor) {
                return true;
            }
        }
    }
    return false;
}

static struct rpc_client *client_for(struct cli *cli, const ProtobufCMessage *request) {
    enum peer peer = serves(PEER_RANKING, request) ? PEER_RANKING
                     : serves(PEER_FEED, request)  ? PEER_FEED
                                                   : PEER_SCHEDULER;
    if (!cli->clients[peer]) {
        cli->clients[peer] = connect_to(cli, cli->arena, cli->addresses[peer], services[peer]);
    }
    return cli->clients[peer];
}

const struct error *cli_call(struct cli *cli, struct arena *arena, const ProtobufCMessage *request,
                             void *response) {
    return rpc_invoke(client_for(cli, request), arena, request, cli->timeout_ms, response);
}

const struct error *cli_listen(struct cli *cli, struct arena *arena,
                               const ProtobufCMessage *request, rpc_listener *listener,
                               void *context) {
    return rpc_listen(client_for(cli, request), arena, request, listener, context);
}

void *field_named(const ProtobufCMessage *message, const char *name) {
    return G_STRUCT_MEMBER_P(
        message,
        protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name)->offset);
}

const struct error *cli_list(struct cli *cli, struct arena *arena, ProtobufCMessage *request,
                             page_taker *take, void *context) {
    const char **token = field_named(request, "page_token");
    const int32_t *page_size = field_named(request, "page_size");
    g_autofree char *next = nullptr;
    const struct error *error = nullptr;
    do {
        struct arena *scratch = arena_new();
        const ProtobufCMessage *page = nullptr;
        error = cli_call(cli, scratch, request, &page);
        error = error_copy(arena, error ? error : take(context, scratch, page));
        g_free(next);
        *token = next = g_strdup(error ? "" : *(char **)field_named(page, "next_page_token"));
        arena_free(scratch);
    } while (*next && *page_size > 0);
    *token = "";
    return error;
}

/* With a new client each time: one that has failed waits before it tries again. */
const struct error *cli_check_health(struct cli *cli, struct arena *arena, const char *address,
                                     int64_t timeout_ms) {
    static const ProtobufCServiceDescriptor *const health[] = {
        &grpc__health__v1__health__descriptor, nullptr};
    Grpc__Health__V1__HealthCheckRequest request = GRPC__HEALTH__V1__HEALTH_CHECK_REQUEST__INIT;
    const Grpc__Health__V1__HealthCheckResponse *response = nullptr;
    const struct error *error = rpc_invoke(connect_to(cli, arena, address, health), arena,
                                           &request.base, timeout_ms, &response);
    return error || response->status ==
                        GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__SERVING
               ? error
               : error_new(arena, REASON_STORAGE_UNAVAILABLE,
                           "%s is not ready: it has no Redis, or is stopping", address);
}

#include "cli/cli.h"

#include "base/clock.h"
#include "service/addresses.h"

#include "grpc/health/v1/health.pb-c.h"

struct flag cli_at_flag(struct cli *cli) {
    return (struct flag){"at", "TIME", NULL,
                         "An instant in the period, as 2026-03-01T12:00:00Z (default: now)",
                         .text = &cli->at_text};
}

static const struct error *parse_at(struct cli *cli) {
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(cli->at_text, NULL);
    if (!time) {
        return error_new(cli->arena, REASON_INVALID_ARGUMENT,
                         "--at must be a time with its offset, such as 2026-03-01T12:00:00+09:00");
    }
    cli->at = message_timestamp(cli->arena, g_date_time_to_unix(time) * SECOND_MS +
                                                g_date_time_get_microsecond(time) / 1000);
    return NULL;
}

static const struct error *open_credentials(struct cli *cli) {
    struct rpc_peer *credentials = &cli->credentials;
    if (credentials->token && !token_is_well_formed(credentials->token)) {
        return error_new(cli->arena, REASON_INVALID_ARGUMENT,
                         "--token must be the token alone, with no role or spaces");
    }
    struct keyring *keyring = NULL;
    const struct error *error = keyring_open(cli->arena, cli->secret_paths, &keyring);
    credentials->keyring = keyring;
    credentials->tls |=
        cli->secret_paths[FILE_CA] || cli->secret_paths[FILE_CERTIFICATE] || credentials->tls_name;
    return error;
}

const struct error *cli_parse(struct cli *cli, const struct flag *flags) {
    const struct flag common[] = {
        {"ranking", "ADDRESS", RANKING_ADDRESS, "The ranking service",
         .text = &cli->addresses[PEER_RANKING]},
        {"scheduler", "ADDRESS", SCHEDULER_ADDRESS, "The scheduler service",
         .text = &cli->addresses[PEER_SCHEDULER]},
        {"feed", "ADDRESS", FEED_ADDRESS, "The feed service", .text = &cli->addresses[PEER_FEED]},
        {"timeout", "DURATION", "5m", "How long one call may take", .duration_ms = &cli->timeout_ms,
         .min = 1, .max = DAY_MS},
        {"token", "TOKEN", NULL, "A bearer token. Other users cannot see RANKFEED_TOKEN",
         .text = &cli->credentials.token},
        {"tls", NULL, NULL, "Use TLS, as any of the next four options does",
         .on = &cli->credentials.tls},
        {"tls-ca", "FILE", NULL, "Who signs the servers' certificates (default: the system's list)",
         .text = &cli->secret_paths[FILE_CA]},
        {"tls-name", "NAME", NULL, "What they must name (default: the host)",
         .text = &cli->credentials.tls_name},
        {"tls-cert", "FILE", NULL, "A certificate to show them",
         .text = &cli->secret_paths[FILE_CERTIFICATE]},
        {"tls-key", "FILE", NULL, "Its key", .text = &cli->secret_paths[FILE_KEY]},
        {0},
    };
    const struct error *error =
        flags_parse(cli->arena, cli->argv, &cli->usage,
                    (const struct flag *[]){flags, common, NULL}, &cli->operands);
    error = error || !cli->at_text ? error : parse_at(cli);
    error = error ? error : open_credentials(cli);
    cli->misused = error != NULL;
    return error;
}

static struct rpc_client *connect_to(const struct cli *cli, struct arena *arena,
                                     const char *address,
                                     const ProtobufCServiceDescriptor *service) {
    struct rpc_peer peer = cli->credentials;
    peer.address = address;
    return rpc_client_new(arena, peer, (const ProtobufCServiceDescriptor *[]){service, NULL});
}

/* With a new client each time: one that has failed waits before it tries again. */
const struct error *cli_check_health(struct cli *cli, struct arena *arena, const char *address,
                                     int64_t timeout_ms) {
    Grpc__Health__V1__HealthCheckRequest request = GRPC__HEALTH__V1__HEALTH_CHECK_REQUEST__INIT;
    const Grpc__Health__V1__HealthCheckResponse *response = NULL;
    const struct error *error =
        rpc_invoke(connect_to(cli, arena, address, &grpc__health__v1__health__descriptor), arena,
                   &request.base, timeout_ms, &response);
    return error || response->status ==
                        GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__SERVING
               ? error
               : error_new(arena, REASON_STORAGE_UNAVAILABLE,
                           "%s is not ready: it has no Redis, or is stopping", address);
}

const struct error *cli_call(struct cli *cli, struct arena *arena, enum peer peer,
                             const ProtobufCMessage *request, void *response) {
    static const ProtobufCServiceDescriptor *const services[PEERS] = {
        [PEER_RANKING] = &rankfeed__v1__ranking_service__descriptor,
        [PEER_SCHEDULER] = &rankfeed__v1__snapshot_service__descriptor,
        [PEER_FEED] = &rankfeed__v1__feed_service__descriptor,
    };
    if (!cli->clients[peer]) {
        cli->clients[peer] = connect_to(cli, cli->arena, cli->addresses[peer], services[peer]);
    }
    return rpc_invoke(cli->clients[peer], arena, request, cli->timeout_ms, response);
}

const struct error *cli_get_decimals(struct cli *cli, const char *board_id, int *decimals) {
    Rankfeed__V1__GetBoardRequest request = RANKFEED__V1__GET_BOARD_REQUEST__INIT;
    request.board_id = message_string(board_id);
    const Rankfeed__V1__GetBoardResponse *response = NULL;
    const struct error *error = cli_call(cli, cli->arena, PEER_RANKING, &request.base, &response);
    *decimals = error ? 0 : response->board->decimals;
    return error;
}

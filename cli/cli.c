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

const struct error *cli_parse(struct cli *cli, const struct flag *flags) {
    const struct flag common[] = {
        {"ranking", "ADDRESS", RANKING_ADDRESS, "The ranking service",
         .text = &cli->addresses[PEER_RANKING]},
        {"scheduler", "ADDRESS", SCHEDULER_ADDRESS, "The scheduler service",
         .text = &cli->addresses[PEER_SCHEDULER]},
        {"feed", "ADDRESS", FEED_ADDRESS, "The feed service", .text = &cli->addresses[PEER_FEED]},
        {"timeout", "DURATION", "5m", "How long one call may take", .duration_ms = &cli->timeout_ms,
         .min = 1, .max = DAY_MS},
        {0},
    };
    const struct error *error =
        flags_parse(cli->arena, cli->argv, &cli->usage,
                    (const struct flag *[]){flags, common, NULL}, &cli->operands);
    error = error || !cli->at_text ? error : parse_at(cli);
    cli->misused = error != NULL;
    return error;
}

const struct error *cli_call(struct cli *cli, struct arena *arena, enum peer peer,
                             const ProtobufCMessage *request, void *response) {
    static const ProtobufCServiceDescriptor *const services[PEERS] = {
        [PEER_RANKING] = &rankfeed__v1__ranking_service__descriptor,
        [PEER_SCHEDULER] = &rankfeed__v1__snapshot_service__descriptor,
        [PEER_FEED] = &rankfeed__v1__feed_service__descriptor,
    };
    if (!cli->clients[peer]) {
        cli->clients[peer] =
            rpc_client_new(cli->arena, cli->addresses[peer],
                           (const ProtobufCServiceDescriptor *[]){
                               services[peer], &grpc__health__v1__health__descriptor, NULL});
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

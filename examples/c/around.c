/* Adds to a member's score, and shows the rows around it. See docs/clients.md. */
#include "rankfeed/v1/ranking.pb-c.h"

#include <grpc/byte_buffer_reader.h>
#include <grpc/grpc.h>
#include <grpc/grpc_security.h>
#if __has_include(<grpc/credentials.h>)
#include <grpc/credentials.h>
#endif
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

/* Spreads calls over every address of the name, and retries those that a restart cuts off. */
static char policy[] =
    "{\"loadBalancingConfig\": [{\"round_robin\": {}}], \"methodConfig\": [{"
    "\"name\": [{\"service\": \"rankfeed.v1.RankingService\"}], \"retryPolicy\": {"
    "\"maxAttempts\": 5, \"initialBackoff\": \"0.1s\", \"maxBackoff\": \"2s\", "
    "\"backoffMultiplier\": 3, "
    "\"retryableStatusCodes\": [\"UNAVAILABLE\", \"CANCELLED\", \"UNKNOWN\"]}}]}";

/* Returns the packed response, or exits. */
static grpc_slice call(grpc_channel *channel, const char *method, const ProtobufCMessage *request) {
    grpc_slice packed = grpc_slice_malloc(protobuf_c_message_get_packed_size(request));
    protobuf_c_message_pack(request, GRPC_SLICE_START_PTR(packed));
    grpc_byte_buffer *sent = grpc_raw_byte_buffer_create(&packed, 1);
    grpc_byte_buffer *received = nullptr;
    grpc_metadata_array headers = {};
    grpc_metadata_array trailers = {};
    grpc_status_code code = GRPC_STATUS_UNKNOWN;
    grpc_slice cause = grpc_empty_slice();
    const grpc_op ops[] = {
        {.op = GRPC_OP_SEND_INITIAL_METADATA},
        {.op = GRPC_OP_SEND_MESSAGE, .data.send_message.send_message = sent},
        {.op = GRPC_OP_SEND_CLOSE_FROM_CLIENT},
        {.op = GRPC_OP_RECV_INITIAL_METADATA, .data.recv_initial_metadata = {&headers}},
        {.op = GRPC_OP_RECV_MESSAGE, .data.recv_message = {&received}},
        {.op = GRPC_OP_RECV_STATUS_ON_CLIENT,
         .data.recv_status_on_client = {&trailers, &code, &cause, nullptr}},
    };
    grpc_completion_queue *queue = grpc_completion_queue_create_for_pluck(nullptr);
    gpr_timespec deadline =
        gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), gpr_time_from_seconds(5, GPR_TIMESPAN));
    grpc_call *made =
        grpc_channel_create_call(channel, nullptr, 0, queue, grpc_slice_from_static_string(method),
                                 nullptr, deadline, nullptr);
    grpc_call_start_batch(made, ops, sizeof ops / sizeof *ops, made, nullptr);
    grpc_completion_queue_pluck(queue, made, gpr_inf_future(GPR_CLOCK_MONOTONIC), nullptr);

    grpc_byte_buffer_reader reader;
    if (code != GRPC_STATUS_OK || !received || !grpc_byte_buffer_reader_init(&reader, received)) {
        fprintf(stderr, "%s: %s\n", method, grpc_slice_to_c_string(cause));
        exit(EXIT_FAILURE);
    }
    grpc_slice response = grpc_byte_buffer_reader_readall(&reader);
    grpc_byte_buffer_reader_destroy(&reader);
    grpc_byte_buffer_destroy(received);
    grpc_byte_buffer_destroy(sent);
    grpc_metadata_array_destroy(&headers);
    grpc_metadata_array_destroy(&trailers);
    grpc_slice_unref(cause);
    grpc_slice_unref(packed);
    grpc_call_unref(made);
    grpc_completion_queue_destroy(queue);
    return response;
}

int main(int argc, char **argv) {
    /* The request id keeps a retry from adding twice. */
    uint64_t random = 0;
    if (argc != 4 || getrandom(&random, sizeof random, 0) < 0) {
        fputs("Usage: around BOARD MEMBER POINTS\n", stderr);
        return EXIT_FAILURE;
    }
    char request_id[32];
    snprintf(request_id, sizeof request_id, "%" PRIx64, random);

    grpc_init();
    const char *address = getenv("RANKFEED_RANKING");
    grpc_arg config = {GRPC_ARG_STRING, GRPC_ARG_SERVICE_CONFIG, {.string = policy}};
    grpc_channel_credentials *credentials = grpc_insecure_credentials_create();
    grpc_channel *channel = grpc_channel_create(address ? address : "dns:///127.0.0.1:7410",
                                                credentials, &(grpc_channel_args){1, &config});
    grpc_channel_credentials_release(credentials);

    Rankfeed__V1__SubmitScoreRequest score = RANKFEED__V1__SUBMIT_SCORE_REQUEST__INIT;
    Rankfeed__V1__GetAroundRequest around = RANKFEED__V1__GET_AROUND_REQUEST__INIT;
    score.board_id = around.board_id = argv[1];
    score.member_id = around.member_id = argv[2];
    score.score = strtoll(argv[3], nullptr, 10);
    score.request_id = request_id;
    around.size = 3;
    grpc_slice_unref(call(channel, "/rankfeed.v1.RankingService/SubmitScore", &score.base));

    grpc_slice packed = call(channel, "/rankfeed.v1.RankingService/GetAround", &around.base);
    Rankfeed__V1__GetAroundResponse *rows = rankfeed__v1__get_around_response__unpack(
        nullptr, GRPC_SLICE_LENGTH(packed), GRPC_SLICE_START_PTR(packed));
    for (size_t i = 0; rows && i < rows->n_entries; i++) {
        const Rankfeed__V1__Entry *entry = rows->entries[i];
        printf("%" PRId64 " %s %" PRId64 "\n", entry->rank, entry->member_id, entry->score);
    }
    rankfeed__v1__get_around_response__free_unpacked(rows, nullptr);
    grpc_slice_unref(packed);
    grpc_channel_destroy(channel);
    grpc_shutdown();
    return EXIT_SUCCESS;
}

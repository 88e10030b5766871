/* A whole server runs on another thread, set up by variables. The first byte of an input picks one
 * of FUZZ_METHODS, and the rest is the request. */
#include "fuzz.h"

#include "base/record.h"
#include "rpc/page_token.h"
#include "rpc/queue.h"

enum { PATIENCE_MS = 200, HEADER_BYTES = 55, MOST_UNANSWERED = 200 };

/* The server's main, under another name. */
int serve(int argc, char **argv);

static struct {
    char **methods;
    grpc_channel *channel;
    grpc_completion_queue *queue;
    size_t unanswered;
} client;

/* A token's checksum is no secret, so callers can forge one. This takes its place. */
const struct error *read_forged_token(struct arena *arena, struct bytes_list scope,
                                      const char *text,
                                      PageToken *token) __asm__("__wrap_page_token_read");
const struct error *read_forged_token(struct arena *arena, struct bytes_list, const char *text,
                                      PageToken *token) {
    gsize size = 0;
    g_autofree char *record = (char *)g_base64_decode(text, &size);
    return record_decode((struct bytes){record, size}, PageToken_fields, token)
               ? nullptr
               : page_token_refusal(arena);
}

[[noreturn]] static void *run_server(void *) {
    g_error("the server stopped with %d", serve(1, (char *[]){"fuzzed", nullptr}));
}

static gpr_timespec after_ms(int64_t ms) {
    return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), gpr_time_from_millis(ms, GPR_TIMESPAN));
}

int LLVMFuzzerInitialize(int *, char ***) {
    grpc_init();
    g_thread_new("server", run_server, nullptr);
    g_usleep(G_USEC_PER_SEC);
    client.methods = g_strsplit(g_getenv("FUZZ_METHODS"), " ", -1);
    client.channel = grpc_channel_create(g_getenv("RANKFEED_LISTEN"),
                                         grpc_insecure_credentials_create(), nullptr);
    client.queue = grpc_completion_queue_create_for_pluck(nullptr);
    return 0;
}

/* The request's last bytes, as far as gRPC lets a header hold them. */
static grpc_metadata header_from(struct arena *arena, const char *name, struct bytes input) {
    char *text = ARENA_NEW(arena, char, HEADER_BYTES + 1);
    for (size_t i = 0; i < MIN(input.size, HEADER_BYTES); i++) {
        char byte = input.data[input.size - 1 - i];
        text[i] = g_ascii_isgraph(byte) ? byte : '0';
    }
    return (grpc_metadata){.key = grpc_slice_from_static_string(name),
                           .value = grpc_slice_from_static_string(text)};
}

void fuzz(struct arena *arena, struct bytes input) {
    const char *method = client.methods[take_byte(&input) % g_strv_length(client.methods)];
    grpc_slice packed = grpc_slice_from_copied_buffer(input.data, input.size);
    grpc_byte_buffer *request = grpc_raw_byte_buffer_create(&packed, 1);
    grpc_byte_buffer *response = nullptr;
    grpc_metadata_array headers = {};
    grpc_metadata_array trailers = {};
    grpc_status_code code = GRPC_STATUS_OK;
    grpc_slice cause = grpc_empty_slice();
    grpc_metadata trace = header_from(arena, "traceparent", input);
    const grpc_op ops[] = {
        {.op = GRPC_OP_SEND_INITIAL_METADATA,
         .flags = GRPC_INITIAL_METADATA_WAIT_FOR_READY,
         .data.send_initial_metadata = {.count = 1, .metadata = &trace}},
        {.op = GRPC_OP_SEND_MESSAGE, .data.send_message.send_message = request},
        {.op = GRPC_OP_SEND_CLOSE_FROM_CLIENT},
        {.op = GRPC_OP_RECV_INITIAL_METADATA, .data.recv_initial_metadata = {&headers}},
        {.op = GRPC_OP_RECV_MESSAGE, .data.recv_message = {&response}},
        {.op = GRPC_OP_RECV_STATUS_ON_CLIENT,
         .data.recv_status_on_client = {&trailers, &code, &cause, nullptr}},
    };
    grpc_call *call = grpc_channel_create_call(client.channel, nullptr, 0, client.queue,
                                               grpc_slice_from_static_string(method), nullptr,
                                               after_ms(PATIENCE_MS), nullptr);
    grpc_call_start_batch(call, ops, G_N_ELEMENTS(ops), call, nullptr);
    grpc_completion_queue_pluck(client.queue, call, gpr_inf_future(GPR_CLOCK_MONOTONIC), nullptr);
    /* Nothing that a caller sends is the server's fault. */
    if (code == GRPC_STATUS_INTERNAL || code == GRPC_STATUS_DATA_LOSS ||
        code == GRPC_STATUS_UNKNOWN) {
        g_error("%s gave %d: %s", method, code, grpc_slice_to_c_string(cause));
    }
    /* A server that has stopped serving would pass otherwise. */
    client.unanswered += code == GRPC_STATUS_DEADLINE_EXCEEDED || code == GRPC_STATUS_UNAVAILABLE;
    client.unanswered *= code != GRPC_STATUS_OK;
    g_assert(client.unanswered < MOST_UNANSWERED);
    grpc_byte_buffer_destroy(request);
    grpc_byte_buffer_destroy(response);
    grpc_metadata_array_destroy(&headers);
    grpc_metadata_array_destroy(&trailers);
    grpc_slice_unref(cause);
    grpc_slice_unref(packed);
    grpc_call_unref(call);
}

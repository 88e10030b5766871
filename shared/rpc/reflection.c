#include "rpc/reflection.h"

#include "google/protobuf/descriptor.pb-c.h"
#include "grpc/reflection/v1/reflection.pb-c.h"

#include <glib.h>

typedef Google__Protobuf__FileDescriptorProto File;
typedef Grpc__Reflection__V1__ServerReflectionRequest Request;
typedef Grpc__Reflection__V1__ServerReflectionResponse Response;

#define ASKS(what) GRPC__REFLECTION__V1__SERVER_REFLECTION_REQUEST__MESSAGE_REQUEST_##what
#define ANSWERS(what) GRPC__REFLECTION__V1__SERVER_REFLECTION_RESPONSE__MESSAGE_RESPONSE_##what

static const unsigned char descriptors[] = {
#embed "descriptors.bin"
};

struct reflection {
    struct rpc_server *server;
    const Google__Protobuf__FileDescriptorSet *set;
    GHashTable *by_name;
    GHashTable *by_symbol; /* Top-level messages, enums and services. */
};

static File *file_with_symbol(const struct reflection *reflection, const char *symbol) {
    g_autofree char *outer = g_strdup(symbol);
    File *file = g_hash_table_lookup(reflection->by_symbol, outer);
    for (char *dot = nullptr; !file && (dot = strrchr(outer, '.'));) {
        *dot = '\0';
        file = g_hash_table_lookup(reflection->by_symbol, outer);
    }
    return file;
}

static void answer_error(struct arena *arena, Response *response, const char *message) {
    response->message_response_case = ANSWERS(ERROR_RESPONSE);
    response->error_response =
        message_new(arena, &grpc__reflection__v1__error_response__descriptor);
    response->error_response->error_code = CODE_NOT_FOUND;
    response->error_response->error_message = message_string(message);
}

/* Sends the file, and then all that it imports. */
static void answer_file(const struct reflection *reflection, struct arena *arena, File *file,
                        Response *response) {
    if (!file) {
        answer_error(arena, response, "no such file or symbol");
        return;
    }
    Grpc__Reflection__V1__FileDescriptorResponse *answer =
        message_new(arena, &grpc__reflection__v1__file_descriptor_response__descriptor);
    answer->file_descriptor_proto = ARENA_NEW(arena, ProtobufCBinaryData, reflection->set->n_file);
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_ptr_array_add(files, file);
    for (unsigned i = 0; i < files->len; i++) {
        const File *next = files->pdata[i];
        answer->file_descriptor_proto[answer->n_file_descriptor_proto++] =
            message_bytes(message_pack(arena, &next->base));
        for (size_t j = 0; j < next->n_dependency; j++) {
            File *import = g_hash_table_lookup(reflection->by_name, next->dependency[j]);
            if (!g_ptr_array_find(files, import, nullptr)) {
                g_ptr_array_add(files, import);
            }
        }
    }
    response->message_response_case = ANSWERS(FILE_DESCRIPTOR_RESPONSE);
    response->file_descriptor_response = answer;
}

static void answer_services(const struct reflection *reflection, struct arena *arena,
                            Response *response) {
    const char *const *names = rpc_server_service_names(reflection->server);
    Grpc__Reflection__V1__ListServiceResponse *list =
        message_new(arena, &grpc__reflection__v1__list_service_response__descriptor);
    list->n_service = g_strv_length((char **)names);
    list->service = ARENA_NEW(arena, Grpc__Reflection__V1__ServiceResponse *, list->n_service);
    for (size_t i = 0; i < list->n_service; i++) {
        list->service[i] = message_new(arena, &grpc__reflection__v1__service_response__descriptor);
        list->service[i]->name = message_string(names[i]);
    }
    response->message_response_case = ANSWERS(LIST_SERVICES_RESPONSE);
    response->list_services_response = list;
}

static const Response *answer(const struct reflection *reflection, struct arena *arena,
                              const Request *request) {
    Response *response =
        message_new(arena, &grpc__reflection__v1__server_reflection_response__descriptor);
    response->valid_host = request->host;
    response->original_request = (Request *)request;
    switch (request->message_request_case) {
    case ASKS(FILE_BY_FILENAME):
        answer_file(reflection, arena,
                    g_hash_table_lookup(reflection->by_name, request->file_by_filename), response);
        break;
    case ASKS(FILE_CONTAINING_SYMBOL):
        answer_file(reflection, arena,
                    file_with_symbol(reflection, request->file_containing_symbol), response);
        break;
    case ASKS(LIST_SERVICES):
        answer_services(reflection, arena, response);
        break;
    default:
        answer_error(arena, response, "these services have no extensions");
    }
    return response;
}

static const struct error *reflect(struct rpc_call *call) {
    const struct error *error = nullptr;
    const void *request = nullptr;
    do {
        struct arena *arena = arena_new();
        error = error_copy(call->arena, rpc_stream_read(call, arena, &request));
        if (request) {
            error = rpc_stream_write(call, &answer(call->context, arena, request)->base);
        }
        arena_free(arena);
    } while (!error && request);
    return error;
}

static void index_symbol(struct reflection *reflection, File *file, const char *name) {
    g_hash_table_insert(reflection->by_symbol, g_strconcat(file->package, ".", name, nullptr),
                        file);
}

static void index_file(struct reflection *reflection, File *file) {
    g_hash_table_insert(reflection->by_name, file->name, file);
    for (size_t i = 0; i < file->n_message_type; i++) {
        index_symbol(reflection, file, file->message_type[i]->name);
    }
    for (size_t i = 0; i < file->n_enum_type; i++) {
        index_symbol(reflection, file, file->enum_type[i]->name);
    }
    for (size_t i = 0; i < file->n_service; i++) {
        index_symbol(reflection, file, file->service[i]->name);
    }
}

static void destroy(void *context) {
    struct reflection *reflection = context;
    g_hash_table_unref(reflection->by_name);
    g_hash_table_unref(reflection->by_symbol);
}

void reflection_add(struct rpc_server *server, struct arena *arena) {
    static const struct rpc_method methods[] = {
        {"ServerReflectionInfo", reflect, .access = ACCESS_READ, .streams = true},
        {},
    };
    struct reflection *reflection = ARENA_NEW(arena, struct reflection, 1);
    reflection->server = server;
    reflection->set = message_unpack(arena, &google__protobuf__file_descriptor_set__descriptor,
                                     (struct bytes){(const char *)descriptors, sizeof descriptors});
    reflection->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    reflection->by_symbol = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    arena_defer(arena, destroy, reflection);
    for (size_t i = 0; i < reflection->set->n_file; i++) {
        index_file(reflection, reflection->set->file[i]);
    }
    struct rpc_service service = {
        .descriptor = &grpc__reflection__v1__server_reflection__descriptor,
        .methods = methods,
        .context = reflection,
    };
    rpc_server_add(server, service);
    /* The older version differs only in its name. */
    service.name = "grpc.reflection.v1alpha.ServerReflection";
    rpc_server_add(server, service);
}

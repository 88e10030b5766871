/* Commands into their wire form, and Redis's errors into ours. */
#include "redis/connection.h"

enum { LONGEST_FRAMING = 1 + BYTES_DECIMAL_MAX + 2 + 2 };

static const struct reply nil;

static char *put_header(char *out, char type, size_t number) {
    *out = type;
    return mempcpy(bytes_put_decimal(out + 1, number), "\r\n", 2);
}

/* hiredis's formatter would allocate, and run a printf, for each argument. */
static void put_arguments(GString *output, struct bytes prefix, struct bytes_list arguments) {
    size_t start = output->len;
    size_t most = 0;
    for (size_t i = 0; i < arguments.count; i++) {
        most += LONGEST_FRAMING + prefix.size + arguments.items[i].size;
    }
    char *out = g_string_set_size(output, start + most)->str + start;
    for (size_t i = 0; i < arguments.count; i++) {
        struct bytes argument = arguments.items[i];
        out = put_header(out, '$', prefix.size + argument.size);
        out = prefix.size ? mempcpy(out, prefix.data, prefix.size) : out;
        out = argument.size ? mempcpy(out, argument.data, argument.size) : out;
        out = mempcpy(out, "\r\n", 2);
    }
    output->len = (size_t)(out - output->str);
}

static void put_name(GString *output, struct bytes_list name, size_t argument_count) {
    char header[LONGEST_FRAMING];
    char *end = put_header(header, '*', name.count + argument_count);
    g_string_append_len(output, header, end - header);
    put_arguments(output, BYTES(""), name);
}

static void put_plain(struct redis *redis, const char *name, struct bytes key,
                      struct bytes_list arguments) {
    put_name(redis->output, BYTES_LIST(bytes_of(name)), 1 + arguments.count);
    put_arguments(redis->output, redis->target.key_prefix, BYTES_LIST(key));
    put_arguments(redis->output, BYTES(""), arguments);
}

static struct bytes output_since(const struct redis *redis, size_t start) {
    return (struct bytes){redis->output->str + start, redis->output->len - start};
}

static struct redis_command *enqueue(struct redis *redis, struct arena *arena, bool writes) {
    struct redis_command *command = arena_alloc(arena, sizeof *command);
    *command = (struct redis_command){.arena = arena, .writes = writes};
    arena_defer(arena, connection_abandon, command);
    connection_enqueue(redis, command);
    return command;
}

struct redis_command *redis_read(struct redis *redis, struct arena *arena, const char *name,
                                 struct bytes key, struct bytes_list arguments) {
    put_plain(redis, name, key, arguments);
    return enqueue(redis, arena, false);
}

struct redis_command *redis_write(struct redis *redis, struct arena *arena, const char *name,
                                  struct bytes key, struct bytes_list arguments) {
    put_plain(redis, name, key, arguments);
    return enqueue(redis, arena, true);
}

/* In an arena of its own, so that it outlives whichever caller gives up first. */
struct shared_read {
    struct bytes wire_form;
    struct redis_command *command;
    size_t references;
};

void shared_read_release(void *context) {
    struct shared_read *read = context;
    if (--read->references == 0) {
        arena_free(read->command->arena);
    }
}

struct redis_command *redis_read_shared(struct redis *redis, struct arena *arena, const char *name,
                                        struct bytes key, struct bytes_list arguments) {
    size_t start = redis->output->len;
    put_plain(redis, name, key, arguments);
    struct bytes wire_form = output_since(redis, start);
    struct shared_read *read = g_hash_table_lookup(redis->shared_reads, &wire_form);
    if (read) {
        g_string_truncate(redis->output, start);
    } else {
        struct arena *own = arena_new();
        read = ARENA_NEW(own, struct shared_read, 1);
        *read = (struct shared_read){bytes_copy(own, wire_form), enqueue(redis, own, false), 1};
        g_hash_table_insert(redis->shared_reads, &read->wire_form, read);
    }
    read->references++;
    arena_defer(arena, shared_read_release, read);
    return read->command;
}

struct redis_command *redis_eval(struct redis *redis, struct arena *arena,
                                 const struct redis_script *script, struct bytes_list keys,
                                 struct bytes_list arguments) {
    size_t tail_count = 1 + keys.count + arguments.count;
    put_name(redis->output, BYTES_LIST(BYTES("EVALSHA"), bytes_of(script->sha1)), tail_count);
    size_t tail_start = redis->output->len;
    put_arguments(redis->output, BYTES(""), BYTES_LIST(bytes_decimal(arena, keys.count)));
    put_arguments(redis->output, redis->target.key_prefix, keys);
    put_arguments(redis->output, BYTES(""), arguments);

    struct redis_command *command = enqueue(redis, arena, script->writes);
    command->script = script;
    command->script_tail = bytes_copy(arena, output_since(redis, tail_start));
    command->script_tail_count = tail_count;
    return command;
}

static void resend_with_source(struct redis *redis, struct redis_command *command) {
    put_name(redis->output, BYTES_LIST(BYTES("EVAL"), bytes_of(command->script->source)),
             command->script_tail_count);
    g_string_append_len(redis->output, command->script_tail.data,
                        (gssize)command->script_tail.size);
    connection_enqueue(redis, command);
}

static bool error_is(const char *text, const char *word) {
    return g_str_has_prefix(text, word) && text[strlen(word)] == ' ';
}

static const struct error *translate_error(struct arena *arena, const char *text) {
    static const char *const did_not_run[] = {"LOADING",  "BUSY",       "MASTERDOWN", "CLUSTERDOWN",
                                              "READONLY", "NOREPLICAS", "MISCONF",    "TRYAGAIN"};
    for (size_t i = 0; i < G_N_ELEMENTS(did_not_run); i++) {
        if (error_is(text, did_not_run[i])) {
            return error_new(arena, REASON_STORAGE_UNAVAILABLE, "Redis is unavailable: %s", text);
        }
    }
    if (error_is(text, "OOM")) {
        return error_new(arena, REASON_STORAGE_FULL, "Redis is out of memory");
    }
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return error_new(arena, REASON_INTERNAL, "Redis answered: %s", valid);
}

void command_answer(struct redis *redis, struct redis_command *command) {
    if (command->reply.type == REPLY_ERROR) {
        if (command->script && error_is(command->reply.text.data, "NOSCRIPT")) {
            resend_with_source(redis, command);
            return;
        }
        command->error = translate_error(command->arena, command->reply.text.data);
    }
    latch_open(&command->done);
}

const struct error *redis_wait(struct redis_command *command, const struct reply **reply) {
    const struct error *error = latch_wait(&command->done);
    error = error ? error : command->error;
    if (reply) {
        *reply = error ? &nil : &command->reply;
    }
    return error;
}

const struct error *redis_wait_all(struct redis_command *const *commands, size_t count) {
    const struct error *error = NULL;
    for (size_t i = 0; !error && i < count; i++) {
        error = redis_wait(commands[i], NULL);
    }
    return error;
}

const struct reply *reply_at(const struct reply *reply, size_t index) {
    return index < reply->count ? &reply->items[index] : &nil;
}

int64_t reply_number(const struct reply *reply) {
    return reply->type == REPLY_STRING ? (int64_t)g_ascii_strtoull(reply->text.data, NULL, 10) : 0;
}

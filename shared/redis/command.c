/* Commands into their wire form. */
#include "redis/command.h"

#include "redis/slot.h"

enum { LONGEST_FRAMING = 1 + BYTES_DECIMAL_MAX + 2 + 2 };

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
    g_assert(name.count + argument_count <= REDIS_MOST_ARGUMENTS);
    char header[LONGEST_FRAMING];
    char *end = put_header(header, '*', name.count + argument_count);
    g_string_append_len(output, header, end - header);
    put_arguments(output, BYTES(""), name);
}

static struct bytes written(const struct redis *redis) {
    return (struct bytes){redis->wire->str, redis->wire->len};
}

static struct bytes write_plain(struct redis *redis, const char *name, struct bytes key,
                                struct bytes_list arguments) {
    put_name(g_string_truncate(redis->wire, 0), BYTES_LIST(bytes_of(name)), 1 + arguments.count);
    put_arguments(redis->wire, redis->target.key_prefix, BYTES_LIST(key));
    put_arguments(redis->wire, BYTES(""), arguments);
    return written(redis);
}

/* Sends what has just been written. */
static struct redis_command *start(struct redis *redis, struct arena *arena, struct bytes key,
                                   struct redis_command kind) {
    struct redis_command *command = arena_alloc(arena, sizeof *command);
    *command = kind;
    command->redis = redis;
    command->arena = arena;
    if (redis_is_cluster(redis)) {
        command->slot = (uint16_t)slot_of_key(key);
    }
    if (redis_is_cluster(redis) || command->script) {
        command->wire_form = bytes_copy(arena, written(redis));
    }
    arena_defer(arena, command_abandon, command);
    command_send(command, written(redis));
    return command;
}

struct redis_command *redis_read(struct redis *redis, struct arena *arena, const char *name,
                                 struct bytes key, struct bytes_list arguments) {
    write_plain(redis, name, key, arguments);
    return start(redis, arena, key, (struct redis_command){});
}

struct redis_command *redis_write(struct redis *redis, struct arena *arena, const char *name,
                                  struct bytes key, struct bytes_list arguments) {
    write_plain(redis, name, key, arguments);
    return start(redis, arena, key, (struct redis_command){.writes = true});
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
    struct bytes wire_form = write_plain(redis, name, key, arguments);
    struct shared_read *read = g_hash_table_lookup(redis->shared_reads, &wire_form);
    if (!read || read->command->done.open) {
        struct arena *own = arena_new();
        read = ARENA_NEW(own, struct shared_read, 1);
        *read = (struct shared_read){bytes_copy(own, wire_form),
                                     start(redis, own, key, (struct redis_command){}), 1};
        g_hash_table_replace(redis->shared_reads, &read->wire_form, read);
    }
    read->references++;
    arena_defer(arena, shared_read_release, read);
    return read->command;
}

static void put_script(struct redis *redis, struct bytes_list name, struct redis_run run) {
    char digits[BYTES_DECIMAL_MAX];
    size_t size = (size_t)(bytes_put_decimal(digits, run.keys.count) - digits);
    put_name(redis->wire, name, 1 + run.keys.count + run.arguments.count);
    put_arguments(redis->wire, BYTES(""), BYTES_LIST({digits, size}));
    put_arguments(redis->wire, redis->target.key_prefix, run.keys);
    put_arguments(redis->wire, BYTES(""), run.arguments);
}

struct redis_command *redis_eval(struct redis *redis, struct arena *arena,
                                 const struct redis_script *script, struct bytes_list keys,
                                 struct bytes_list arguments) {
    g_string_truncate(redis->wire, 0);
    put_script(redis, BYTES_LIST(BYTES("EVALSHA"), bytes_of(script->sha1)),
               (struct redis_run){keys, arguments});
    return start(redis, arena, keys.items[0],
                 (struct redis_command){.writes = script->writes, .script = script});
}

struct redis_command *redis_eval_together(struct redis *redis, struct arena *arena,
                                          const struct redis_script *script,
                                          const struct redis_run *runs, size_t count) {
    g_assert(!script->writes && count <= UINT8_MAX);
    put_name(g_string_truncate(redis->wire, 0), BYTES_LIST(BYTES("MULTI")), 0);
    for (size_t i = 0; i < count; i++) {
        put_script(redis, BYTES_LIST(BYTES("EVAL"), bytes_of(script->source)), runs[i]);
    }
    put_name(redis->wire, BYTES_LIST(BYTES("EXEC")), 0);
    return start(redis, arena, runs[0].keys.items[0],
                 (struct redis_command){.scripts_together = (uint8_t)count});
}

void command_spell_out(struct redis_command *command) {
    const struct redis_script *script = g_steal_pointer(&command->script);
    const char *old = command->wire_form.data;
    size_t tail_at = (size_t)(strstr(old, script->sha1) - old) + strlen(script->sha1) + 2;
    GString *head = g_string_truncate(command->redis->wire, 0);
    g_string_append_len(head, old, strchr(old, '$') - old);
    put_arguments(head, BYTES(""), BYTES_LIST(BYTES("EVAL"), bytes_of(script->source)));
    command->wire_form =
        bytes_join(command->arena,
                   BYTES_LIST(written(command->redis), bytes_after(command->wire_form, tail_at)));
}

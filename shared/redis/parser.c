#include "redis/parser.h"

#include <glib.h>
#include <hiredis/hiredis.h>

/* After each reply hiredis moves the rest of its buffer to the front, so it is fed in sips. */
enum { SIP_SIZE = 8 * 1024 };

#if HIREDIS_MAJOR >= 1
typedef size_t element_count;
#else
typedef int element_count;
#endif

struct parser {
    redisReader *reader;
    struct bytes input;
    struct arena *arena;
    struct reply *root;
    struct reply skipped;
};

static struct reply *place(const redisReadTask *task, enum reply_type type) {
    struct parser *parser = task->privdata;
    struct reply *reply = &parser->skipped;
    if (parser->arena) {
        reply =
            task->parent ? &((struct reply *)task->parent->obj)->items[task->idx] : parser->root;
    }
    *reply = (struct reply){.type = type};
    return reply;
}

static void *on_string(const redisReadTask *task, char *data, size_t size) {
    struct parser *parser = task->privdata;
    struct reply *reply = place(task, task->type == REDIS_REPLY_ERROR ? REPLY_ERROR : REPLY_STRING);
    if (parser->arena) {
        reply->text = bytes_copy(parser->arena, (struct bytes){data, size});
    }
    return reply;
}

static void *on_array(const redisReadTask *task, element_count count) {
    struct parser *parser = task->privdata;
    struct reply *reply = place(task, REPLY_ARRAY);
    if (parser->arena) {
        reply->count = (uint32_t)count;
        reply->items = arena_alloc(parser->arena, reply->count * sizeof *reply->items);
    }
    return reply;
}

static void *on_integer(const redisReadTask *task, long long integer) {
    struct reply *reply = place(task, REPLY_INTEGER);
    reply->integer = integer;
    return reply;
}

static void *on_nil(const redisReadTask *task) {
    return place(task, REPLY_NIL);
}

struct parser *parser_new() {
    static redisReplyObjectFunctions builders = {
        .createString = on_string,
        .createArray = on_array,
        .createInteger = on_integer,
        .createNil = on_nil,
    };
    struct parser *parser = g_new0(struct parser, 1);
    parser->reader = redisReaderCreateWithFunctions(&builders);
    parser->reader->privdata = parser;
    return parser;
}

void parser_free(struct parser *parser) {
    redisReaderFree(parser->reader);
    g_free(parser);
}

void parser_feed(struct parser *parser, struct bytes input) {
    parser->input = input;
}

enum parse_result parser_next(struct parser *parser, struct arena *arena, struct reply *reply) {
    parser->arena = arena;
    parser->root = reply;
    for (;;) {
        void *finished = nullptr;
        if (redisReaderGetReply(parser->reader, &finished) != REDIS_OK) {
            return PARSE_BROKEN;
        }
        if (finished) {
            return PARSE_DONE;
        }
        if (parser->input.size == 0) {
            return PARSE_HUNGRY;
        }
        size_t sip = MIN(parser->input.size, SIP_SIZE);
        redisReaderFeed(parser->reader, parser->input.data, sip);
        parser->input = bytes_after(parser->input, sip);
    }
}

/* hiredis's reader, building replies in an arena. Private to this directory. */
#pragma once

#include "redis/redis.h"

struct parser;

enum parse_result {
    PARSE_DONE,
    PARSE_HUNGRY,
    PARSE_BROKEN,
};

struct parser *parser_new();
void parser_free(struct parser *parser);

/* `input` is borrowed until parser_next is hungry or no more replies are expected. */
void parser_feed(struct parser *parser, struct bytes input);

/* Goes on with the next reply. With no arena it skips the reply, or what is left of it. */
enum parse_result parser_next(struct parser *parser, struct arena *arena, struct reply *reply);

#include "redis/talk.h"

#include "redis/parser.h"

#include <hiredis/hiredis.h>

/* No less than a TLS record, so that none is left half read. */
enum { READ_SIZE = 16 * 1024 };

static const struct reply nil;

void talk_fail_if(struct talk *talk, bool failed, enum reason reason, const char *predicate) {
    if (failed && !talk->error) {
        talk->error = error_new(talk->arena, reason, "Redis at %s %s", talk->address, predicate);
    }
}

/* Returns why it failed, or null. */
static const char *exchange(struct talk *talk, struct bytes command, struct reply *reply) {
    const char *cause = nullptr;
    ssize_t size = link_write(talk->link, command, &cause);
    struct parser *parser = parser_new();
    enum parse_result result = PARSE_HUNGRY;
    char input[READ_SIZE];
    while (size > 0 && result == PARSE_HUNGRY) {
        size = link_read(talk->link, input, sizeof input, &cause);
        parser_feed(parser, (struct bytes){input, (size_t)MAX(size, 0)});
        result = parser_next(parser, talk->arena, reply);
    }
    parser_free(parser);
    return result == PARSE_DONE     ? nullptr
           : result == PARSE_BROKEN ? "its reply cannot be parsed"
           : size == 0              ? "it did not answer in time"
                                    : cause;
}

const struct reply *talk_ask(struct talk *talk, const char *format, ...) {
    if (talk->error) {
        return &nil;
    }
    char *command = nullptr;
    va_list arguments;
    va_start(arguments, format);
    int size = redisvFormatCommand(&command, format, arguments);
    /* NOLINTNEXTLINE(clang-analyzer-security.VAList): it does not know C23's va_start. */
    va_end(arguments);
    struct reply *reply = ARENA_NEW(talk->arena, struct reply, 1);
    const char *cause = exchange(talk, (struct bytes){command, (size_t)size}, reply);
    redisFreeCommand(command);
    if (cause) {
        talk->error = error_new(talk->arena, REASON_STORAGE_UNAVAILABLE, "%s", cause);
    } else if (reply->type == REPLY_ERROR) {
        const char *text = reply->text.data;
        bool passing = g_regex_match_simple(
            "^(LOADING|BUSY|MASTERDOWN|CLUSTERDOWN|READONLY|NOREPLICAS|MISCONF|ERR max number) ",
            text, 0, 0);
        talk_fail_if(talk, !g_regex_match_simple("^(MOVED|ASK) ", text, 0, 0),
                     passing ? REASON_STORAGE_UNAVAILABLE : REASON_STORAGE_REFUSED,
                     arena_printf(talk->arena, "answered: %s", text));
    }
    return cause || reply->type == REPLY_ERROR ? &nil : reply;
}

void talk_open(struct talk *talk, const struct target *target, struct login login,
               int64_t wait_ms) {
    talk->error = link_open(talk->arena, target, talk->address,
                            MIN(wait_ms, target->options.timeout_ms), &talk->link);
    if (talk->error || !login.password) {
        return;
    }
    talk_ask(talk, "AUTH %s %s", login.user ? login.user : "default", login.password);
    /* Its own words may repeat the command. */
    if (talk->error && talk->error->reason == REASON_STORAGE_REFUSED) {
        talk->error = nullptr;
        talk_fail_if(talk, true, REASON_STORAGE_REFUSED, "does not accept the user and password");
    }
}

#include "redis/parser.h"
#include "suites.h"

#define NESTED BYTES("*3\r\n$3\r\na\0b\r\n*2\r\n:-7\r\n$-1\r\n+OK\r\n")

static void a_reply_may_arrive_a_byte_at_a_time() {
    struct parser *parser = parser_new();
    struct reply reply;
    for (size_t i = 0; i < NESTED.size; i++) {
        parser_feed(parser, (struct bytes){NESTED.data + i, 1});
        CU_ASSERT_EQUAL(parser_next(parser, test_arena(), &reply),
                        i + 1 < NESTED.size ? PARSE_HUNGRY : PARSE_DONE);
    }
    CU_ASSERT(bytes_equal(reply_at(&reply, 0)->text, BYTES("a\0b")));
    CU_ASSERT_EQUAL(reply_at(reply_at(&reply, 1), 0)->integer, -7);
    CU_ASSERT_EQUAL(reply_at(reply_at(&reply, 1), 1)->type, REPLY_NIL);
    CU_ASSERT(bytes_equal(reply_at(&reply, 2)->text, BYTES("OK")));
    CU_ASSERT_EQUAL(reply_at(&reply, 3)->type, REPLY_NIL);
    parser_free(parser);
}

static void a_reply_may_be_abandoned_at_any_byte() {
    struct bytes input = bytes_join(test_arena(), BYTES_LIST(NESTED, BYTES(":5\r\n")));
    for (size_t cut = 1; cut < NESTED.size; cut++) {
        struct parser *parser = parser_new();
        struct arena *abandoned = arena_new();
        parser_feed(parser, (struct bytes){input.data, cut});
        CU_ASSERT_EQUAL(parser_next(parser, abandoned, ARENA_NEW(abandoned, struct reply, 1)),
                        PARSE_HUNGRY);
        arena_free(abandoned);

        struct reply next;
        parser_feed(parser, bytes_after(input, cut));
        CU_ASSERT_EQUAL(parser_next(parser, nullptr, nullptr), PARSE_DONE);
        CU_ASSERT(parser_next(parser, test_arena(), &next) == PARSE_DONE && next.integer == 5);
        parser_free(parser);
    }
}

const struct test parser_tests[] = {
    TEST(a_reply_may_arrive_a_byte_at_a_time),
    TEST(a_reply_may_be_abandoned_at_any_byte),
    {},
};

#include "rpc/message.h"
#include "rpc/page_token.h"
#include "rpc/wire.h"
#include "suites.h"

#include "google/protobuf/descriptor.pb-c.h"
#include "rankfeed/v1/ranking.pb-c.h"

#include <glib.h>

static bool passes(const ProtobufCMessageDescriptor *type, struct bytes wire) {
    return !wire_check(test_arena(), type, (uint8_t *)bytes_copy(test_arena(), wire).data,
                       wire.size);
}

static void broken_framing_and_text_are_refused() {
    const ProtobufCMessageDescriptor *type = &rankfeed__v1__create_board_request__descriptor;
    CU_ASSERT(passes(type, BYTES("\x0a\x03\x0a\x01z")));
    CU_ASSERT(passes(type, BYTES("\x7a\x01\xff")));
    CU_ASSERT_FALSE(passes(type, BYTES("\x0a\x03\x0a\x01\xff")));
    CU_ASSERT_FALSE(passes(type, BYTES("\x0a\x03\x0a\x02z")));
    CU_ASSERT_FALSE(passes(type, BYTES("\x0a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01")));
    CU_ASSERT_FALSE(passes(type, BYTES("\x0b")));
    CU_ASSERT_FALSE(passes(type, BYTES("\x80")));
}

static void deep_nesting_is_refused() {
    struct bytes wire = BYTES("");
    for (int depth = 1; depth <= 20; depth++) {
        wire =
            bytes_join(test_arena(), BYTES_LIST(BYTES("\x1a"),
                                                bytes_of_number(test_arena(), wire.size, 1), wire));
        CU_ASSERT_EQUAL(passes(&google__protobuf__descriptor_proto__descriptor, wire), depth <= 17);
    }
}

static void a_nul_does_not_shorten_a_string() {
    const ProtobufCMessageDescriptor *type = &rankfeed__v1__get_board_request__descriptor;
    struct bytes wire = bytes_copy(test_arena(), BYTES("\x0a\x03x\0y"));
    CU_ASSERT_PTR_NULL(wire_check(test_arena(), type, (uint8_t *)wire.data, wire.size));
    const Rankfeed__V1__GetBoardRequest *request = message_unpack(test_arena(), type, wire);
    CU_ASSERT_STRING_EQUAL(request->board_id, "x\x1ay");
}

static void a_token_opens_only_whole_and_in_its_scope() {
    const struct bytes_list scope = BYTES_LIST(BYTES("ab"), BYTES("c"));
    PageToken token = page_token_at(BYTES("key\0"));
    char *text = page_token_write(test_arena(), scope, &token);
    CU_ASSERT_PTR_NULL(page_token_read(test_arena(), scope, text, &token));
    CU_ASSERT(bytes_equal(page_token_key(&token), BYTES("key\0")));
    CU_ASSERT_PTR_NOT_NULL(
        page_token_read(test_arena(), BYTES_LIST(BYTES("a"), BYTES("bc")), text, &token));
    for (char *at = text; *at; at++) {
        char kept = *at;
        *at = kept == 'A' ? 'B' : 'A';
        CU_ASSERT_PTR_NOT_NULL(page_token_read(test_arena(), scope, text, &token));
        *at = kept;
    }
}

static void times_before_1970_round_trip() {
    Google__Protobuf__Timestamp *time = message_timestamp(test_arena(), -1);
    CU_ASSERT(time->seconds == -1 && time->nanos == 999'000'000);
    int64_t ms = 0;
    CU_ASSERT_PTR_NULL(message_read_timestamp(test_arena(), "at", time, &ms));
    CU_ASSERT_EQUAL(ms, -1);
}

const struct test rpc_tests[] = {
    TEST(broken_framing_and_text_are_refused), TEST(deep_nesting_is_refused),
    TEST(a_nul_does_not_shorten_a_string),     TEST(a_token_opens_only_whole_and_in_its_scope),
    TEST(times_before_1970_round_trip),        {},
};

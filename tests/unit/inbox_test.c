#include "feed/inbox/inbox.h"
#include "suites.h"

#include <glib.h>

enum { FRIEND = 1, OTHER_FRIEND = 2, STRANGER = 3 };

static struct inbox empty_inbox() {
    static uint64_t friends[] = {FRIEND, OTHER_FRIEND};
    return (struct inbox){.complete = true, .authors = {friends, 2}};
}

static struct bytes post(uint64_t stamp, uint64_t author) {
    return ref_encode(test_arena(), (struct ref){stamp, author});
}

/* As if the inbox were saved, these were appended, and it were read and compacted. */
static void receive(struct inbox *inbox, size_t size, struct bytes_list elements) {
    struct reply list = {.type = REPLY_ARRAY,
                         .count = (uint32_t)elements.count + INBOX_FIXED_ELEMENTS};
    list.items = ARENA_NEW(test_arena(), struct reply, list.count);
    list.items[1].text = inbox_encode(test_arena(), inbox);
    for (size_t i = 0; i < elements.count; i++) {
        list.items[INBOX_FIXED_ELEMENTS + i].text = elements.items[i];
    }
    CU_ASSERT(inbox_parse(test_arena(), &list, inbox));
    inbox_compact(test_arena(), inbox, size);
}

/* The stamps, which are digits, newest first. */
static const char *stamps_of(const struct inbox *inbox) {
    struct selection all = inbox_select_all(test_arena(), inbox, 8);
    char *stamps = ARENA_NEW(test_arena(), char, 10);
    for (size_t i = 0; i < all.count; i++) {
        stamps[i] = (char)('0' + all.refs[i].stamp);
    }
    return stamps;
}

static void the_floor_is_the_newest_post_evicted() {
    struct inbox inbox = empty_inbox();
    const uint64_t arrivals[] = {1, 3, 2, 4};
    for (size_t i = 0; i < G_N_ELEMENTS(arrivals); i++) {
        receive(&inbox, 2, BYTES_LIST(post(arrivals[i], FRIEND)));
    }
    CU_ASSERT_STRING_EQUAL(stamps_of(&inbox), "43");
    CU_ASSERT_EQUAL(inbox.floor.stamp, 2);
}

static void a_late_post_never_lowers_the_floor() {
    struct inbox inbox = empty_inbox();
    receive(&inbox, 1, BYTES_LIST(post(5, FRIEND), post(6, FRIEND)));
    receive(&inbox, 5, BYTES_LIST(post(2, FRIEND)));
    CU_ASSERT_STRING_EQUAL(stamps_of(&inbox), "6");
    CU_ASSERT_EQUAL(inbox.floor.stamp, 5);
}

static void repeats_and_strangers_are_dropped() {
    struct inbox inbox = empty_inbox();
    receive(&inbox, 5, BYTES_LIST(post(1, FRIEND), post(2, STRANGER), post(1, FRIEND)));
    receive(&inbox, 5, BYTES_LIST(post(1, FRIEND), post(1, OTHER_FRIEND)));
    CU_ASSERT_STRING_EQUAL(stamps_of(&inbox), "11");
    CU_ASSERT(inbox.complete);
}

static void a_changed_edge_uncovers_its_author() {
    struct inbox inbox = empty_inbox();
    receive(&inbox, 5, BYTES_LIST(post(1, FRIEND), post(2, OTHER_FRIEND)));
    receive(&inbox, 5,
            BYTES_LIST(bytes_of_number(test_arena(), FRIEND, AUTHOR_SIZE), post(3, FRIEND)));
    receive(&inbox, 5, BYTES_NONE);
    CU_ASSERT_STRING_EQUAL(stamps_of(&inbox), "2");
    CU_ASSERT(!inbox.complete && !author_set_has(inbox.authors, FRIEND));
}

const struct test inbox_tests[] = {
    TEST(the_floor_is_the_newest_post_evicted),
    TEST(a_late_post_never_lowers_the_floor),
    TEST(repeats_and_strangers_are_dropped),
    TEST(a_changed_edge_uncovers_its_author),
    {},
};

#include "cli/invocation.h"

static const struct parameter pair[] = {
    OPERAND("USER", "user_id"), OPERAND("TARGET", "target_id"), {}};
static const struct parameter listing[] = {OPERAND("USER", "user_id"), PAGING_FLAGS("1000"), {}};
static const struct column ids[] = {COLUMN("", "", STYLE_TEXT), {}};

#define LISTS_USERS .rows = "user_ids", .columns = ids, .pages = true

const struct command user_commands[] = {
    {"user follow", "Follow someone", "user follow green red", pair,
     &rankfeed__v1__follow_request__descriptor, .sentence = "{USER} follows {TARGET}."},
    {"user unfollow", "Stop following", "user unfollow green blue", pair,
     &rankfeed__v1__unfollow_request__descriptor, .sentence = "{USER} does not follow {TARGET}."},
    {"user mute", "Leave someone's posts out of a feed", "user mute green blue", pair,
     &rankfeed__v1__mute_request__descriptor, .sentence = "{USER} has muted {TARGET}."},
    {"user unmute", "Bring them back", "user unmute green blue", pair,
     &rankfeed__v1__unmute_request__descriptor, .sentence = "{USER} has unmuted {TARGET}."},
    {"user block", "End the follows between two, and refuse new ones", "user block green blue",
     pair, &rankfeed__v1__block_request__descriptor, .sentence = "{USER} has blocked {TARGET}."},
    {"user unblock", "Allow them again", "user unblock green blue", pair,
     &rankfeed__v1__unblock_request__descriptor, .sentence = "{USER} has unblocked {TARGET}."},
    {"user get", "Show a user's counts", "user get red", PARAMETERS(OPERAND("USER", "user_id")),
     &rankfeed__v1__get_user_request__descriptor,
     .columns = COLUMNS(COLUMN("followers", "follower_count", STYLE_NUMBER),
                        COLUMN("following", "following_count", STYLE_NUMBER),
                        COLUMN("posts", "post_count", STYLE_NUMBER),
                        COLUMN("delivery", "delivery", STYLE_WORD))},
    {"user followers", "List a user's followers, the latest first", "user followers red", listing,
     &rankfeed__v1__list_followers_request__descriptor, LISTS_USERS},
    {"user following", "List whom a user follows", "user following green", listing,
     &rankfeed__v1__list_following_request__descriptor, LISTS_USERS},
    {"user muted", "List whom a user has muted", "user muted green", listing,
     &rankfeed__v1__list_muted_request__descriptor, LISTS_USERS},
    {"user blocked", "List whom a user has blocked", "user blocked green", listing,
     &rankfeed__v1__list_blocked_request__descriptor, LISTS_USERS},
    {"user list", "List those who have posted or been followed", "user list",
     PARAMETERS(PAGING_FLAGS("1000")), &rankfeed__v1__list_authors_request__descriptor,
     LISTS_USERS},
    {"user erase", "Erase a user's posts and relations", "user erase blue --yes",
     PARAMETERS(OPERAND("USER", "user_id")), &rankfeed__v1__erase_user_request__descriptor,
     .question = "Erase the posts and relations of {USER}?",
     .sentence = "{USER} is erased. `rankfeed member erase` does the same for scores."},
    {},
};

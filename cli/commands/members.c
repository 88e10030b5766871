#include "cli/invocation.h"

#include "cli/text/json.h"

static void show_removal(struct invocation *, json_t *reply, GString *out) {
    g_string_append(out, json_is_true(json_at(reply, "removed")) ? "The score is removed.\n"
                                                                 : "There was no such score.\n");
}

static const struct column recent_columns[] = {
    COLUMN("USED", "use_time", STYLE_TIME),
    COLUMN("ITEM", "item", STYLE_TEXT),
    {},
};

#define LIST_FLAG FLAG("list", "list_id", "Which of the user's lists (default: searches)")

const struct command member_commands[] = {
    {"member remove", "Delete a member's score in one period", "member remove daily red --yes",
     PARAMETERS(OPERAND("BOARD", "board_id"), OPERAND("MEMBER", "member_id"), AT_FLAG),
     &rankfeed__v1__remove_entry_request__descriptor,
     .question = "Delete the score of {MEMBER} on {BOARD}?", .show = show_removal},
    {"member hide", "Ban a member, and keep its scores", "member hide red daily season",
     PARAMETERS(OPERAND("MEMBER", "member_id"), OPERAND("BOARD...", "board_ids")),
     &rankfeed__v1__hide_member_request__descriptor, .sentence = "{MEMBER} is hidden."},
    {"member unhide", "Lift a ban", "member unhide red daily season",
     PARAMETERS(OPERAND("MEMBER", "member_id"), OPERAND("BOARD...", "board_ids")),
     &rankfeed__v1__unhide_member_request__descriptor, .sentence = "{MEMBER} is shown."},
    {"member erase", "Erase an id from every board, group and recent list",
     "member erase green --yes", PARAMETERS(OPERAND("MEMBER", "member_id")),
     &rankfeed__v1__erase_member_request__descriptor,
     .question = "Erase {MEMBER} from every board, group and recent list?",
     .sentence = "{MEMBER} is erased. `rankfeed user erase` does the same for posts and follows."},
    {"group add", "Add members to a group, which may be new", "group add guild:7 red blue",
     PARAMETERS(OPERAND("GROUP", "group_id"), OPERAND("MEMBER...", "add_member_ids")),
     &rankfeed__v1__update_group_request__descriptor,
     .sentence = "The size of {GROUP} is {member_count}."},
    {"group remove", "Take members out of a group", "group remove guild:7 blue",
     PARAMETERS(OPERAND("GROUP", "group_id"), OPERAND("MEMBER...", "remove_member_ids")),
     &rankfeed__v1__update_group_request__descriptor,
     .sentence = "The size of {GROUP} is {member_count}."},
    {"group get", "List a group's members", "group get guild:7",
     PARAMETERS(OPERAND("GROUP", "group_id")), &rankfeed__v1__get_group_request__descriptor,
     .rows = "member_ids", .columns = COLUMNS(COLUMN("", "", STYLE_TEXT))},
    {"group delete", "Delete a group", "group delete guild:7 --yes",
     PARAMETERS(OPERAND("GROUP", "group_id")), &rankfeed__v1__delete_group_request__descriptor,
     .question = "Delete the group {GROUP}?", .sentence = "Group {GROUP} is deleted."},
    {"recent add", "Add to a user's recent items", "recent add red 'rain tyres' --keep 10",
     PARAMETERS(OPERAND("USER", "user_id"), OPERAND("ITEM", "item"), LIST_FLAG,
                FLAG("keep", "keep", "How many the list keeps (at first 5)"),
                FLAG("ttl", "ttl", "How long an item lasts after its last use. 0s: for ever")),
     &rankfeed__v1__add_recent_request__descriptor, .rows = "items", .columns = recent_columns},
    {"recent list", "List a user's recent items", "recent list red",
     PARAMETERS(OPERAND("USER", "user_id"), LIST_FLAG),
     &rankfeed__v1__list_recent_request__descriptor, .rows = "items", .columns = recent_columns},
    {"recent remove", "Take one of them out", "recent remove red 'rain tyres'",
     PARAMETERS(OPERAND("USER", "user_id"), OPERAND("ITEM", "item"), LIST_FLAG),
     &rankfeed__v1__remove_recent_request__descriptor, .rows = "items", .columns = recent_columns},
    {"recent clear", "Take them all out", "recent clear red --yes",
     PARAMETERS(OPERAND("USER", "user_id"), LIST_FLAG),
     &rankfeed__v1__clear_recent_request__descriptor, .question = "Empty this list of {USER}?",
     .sentence = "The list is empty."},
    {},
};

#include "cli/commands/entries.h"

#include "base/clock.h"
#include "cli/request.h"
#include "cli/run.h"
#include "cli/text/json.h"
#include "loop/signals.h"

#include <stdio.h>

static void show_published(struct invocation *invocation, json_t *reply, GString *out) {
    g_string_append_printf(
        out, "%s published %s, delivered by %s.\n",
        table_cell(invocation->arena, json_at(reply, "post.author_id"), STYLE_TEXT, nullptr),
        json_text_at(reply, "post.id"),
        enum_short_name(invocation->arena, json_text_at(reply, "delivery")));
}

static const struct error *get_posts(struct invocation *invocation, json_t **reply) {
    ProtobufCMessage *request = nullptr;
    const Rankfeed__V1__GetPostsResponse *response = nullptr;
    const struct error *error = request_build(invocation, &request);
    error = error ? error : cli_call(invocation->cli, invocation->arena, request, &response);
    if (!error && response->n_posts == 0) {
        return error_new(invocation->arena, REASON_POST_NOT_FOUND, "there is no such post");
    }
    *reply = error ? nullptr : json_of_message(&response->base);
    return error;
}

static void show_found(struct invocation *invocation, json_t *reply, GString *out) {
    run_show(invocation, reply, out);
    json_t *missing = json_at(reply, "missing_post_ids");
    for (size_t i = 0; i < json_array_size(missing); i++) {
        g_string_append_printf(
            out, "There is no post %s.\n",
            table_cell(invocation->arena, json_array_get(missing, i), STYLE_TEXT, nullptr));
    }
}

static void show_deletion(struct invocation *, json_t *reply, GString *out) {
    g_string_append(out, json_is_true(json_at(reply, "deleted")) ? "The post is deleted.\n"
                                                                 : "There was no such post.\n");
}

static void show_feed(struct invocation *invocation, json_t *reply, GString *out) {
    run_show(invocation, reply, out);
    if (json_is_true(json_at(reply, "ranks_unavailable"))) {
        g_string_append_printf(
            out, "No ranks: %s\n",
            table_cell(invocation->arena, json_at(reply, "ranks_error"), STYLE_TEXT, nullptr));
    }
}

/* A line for each, since the widths of those to come are not known. */
static void show_arrivals(struct invocation *invocation, json_t *reply, GString *out) {
    json_t *items = json_at(reply, "items");
    for (size_t i = 0; i < json_array_size(items); i++) {
        const char *gap = "";
        for (const struct column *column = invocation->command->columns; column->heading;
             column++) {
            const char *cell =
                table_cell(invocation->arena, json_at(json_array_get(items, i), column->path),
                           column->style, invocation_zone(invocation));
            g_string_append_printf(out, "%s%s", *cell ? gap : "", cell);
            gap = "  ";
        }
        g_string_append_c(out, '\n');
    }
}

struct watching {
    struct invocation *invocation;
    Rankfeed__V1__WatchFeedRequest *request;
    GString *token;
};

static bool print_arrivals(void *context, const void *response) {
    struct watching *watching = context;
    struct invocation once = *watching->invocation;
    once.arena = arena_new();
    json_t *reply = json_keep(once.arena, json_of_message(response));
    run_print(&once, reply);
    watching->request->newer_token =
        g_string_assign(watching->token, json_text_at(reply, "newer_token"))->str;
    arena_free(once.arena);
    return !ferror(stdout);
}

/* Once it has begun, it goes on from its last token whenever the server comes back. */
static const struct error *watch_feed(struct invocation *invocation) {
    g_autoptr(GString) token = g_string_new(nullptr);
    struct watching watching = {invocation, .token = token};
    signals_cancel_on_stop(invocation->arena);
    const struct error *error = request_build(invocation, &watching.request);
    while (!error && !ferror(stdout)) {
        struct arena *arena = arena_new();
        error =
            cli_listen(invocation->cli, arena, &watching.request->base, print_arrivals, &watching);
        bool broke = token->len > 0 && (!error || error->code == CODE_UNAVAILABLE);
        error = broke ? fiber_sleep(SECOND_MS) : error_copy(invocation->arena, error);
        arena_free(arena);
    }
    return fiber_cancelled() ? nullptr : error;
}

static const struct column post_columns[] = {
    COLUMN("ID", "id", STYLE_TEXT),
    COLUMN("TIME", "create_time", STYLE_TIME),
    COLUMN("AUTHOR", "author_id", STYLE_TEXT),
    COLUMN("POST", "body", STYLE_TEXT),
    COLUMN("BASE64", "body_base64", STYLE_TEXT, .optional = true),
    {},
};

static const struct column item_columns[] = {
    COLUMN("TIME", "post.create_time", STYLE_TIME),
    COLUMN("AUTHOR", "post.author_id", STYLE_TEXT),
    COLUMN("RANK", "author_entry.rank", STYLE_NUMBER, .optional = true),
    COLUMN("POST", "post.body", STYLE_TEXT),
    COLUMN("BASE64", "post.body_base64", STYLE_TEXT, .optional = true),
    {},
};

#define SINCE_FLAG                                                                                 \
    FLAG("since", "newer_token", "A newer_token of this user's feed (default: now)",               \
         .placeholder = "TOKEN")

const struct command post_commands[] = {
    {"post publish", "Publish a post", "post publish red 'Champion!'",
     PARAMETERS(
         OPERAND("AUTHOR", "author_id"), OPERAND("TEXT", "body"),
         FLAG("at", "create_time", "A past time, to import an old post"),
         FLAG("request-id", "request_id", "A repeat within 10 minutes gives the first post")),
     &rankfeed__v1__publish_request__descriptor, .show = show_published},
    {"post get", "Show posts by their ids", "post get \"$POST\"",
     PARAMETERS(OPERAND("POST...", "post_ids")), &rankfeed__v1__get_posts_request__descriptor,
     .rows = "posts", .columns = post_columns, .ask = get_posts, .show = show_found},
    {"post list", "List an author's posts, newest first", "post list red",
     PARAMETERS(OPERAND("AUTHOR", "user_id"), PAGING_FLAGS("20")),
     &rankfeed__v1__list_user_posts_request__descriptor, .rows = "posts", .columns = post_columns,
     .pages = true},
    {"post edit", "Replace a post's text", "post edit \"$POST\" 'Champion, again!'",
     PARAMETERS(OPERAND("POST", "post_id"), OPERAND("TEXT", "body")),
     &rankfeed__v1__edit_post_request__descriptor, .sentence = "The post is edited."},
    {"post delete", "Delete a post", "post delete \"$POST\" --yes",
     PARAMETERS(OPERAND("POST", "post_id")), &rankfeed__v1__delete_post_request__descriptor,
     .question = "Delete the post {POST}?", .show = show_deletion},
    {"feed show", "Show a user's feed", "feed show green --board season",
     PARAMETERS(
         OPERAND("USER", "user_id"),
         FLAG("board", "board_id", "Show each author's rank on it", .placeholder = "BOARD"),
         FLAG("size", "page_size", "How many posts, up to 200", .fallback = "20"),
         FLAG("page-token", "page_token", "Go on from the next_page_token that --json gave")),
     &rankfeed__v1__get_feed_request__descriptor, .rows = "items", .columns = item_columns,
     .on_console = true, .show = show_feed},
    {"feed poll", "Show what has come to a feed since a token", "feed poll green",
     PARAMETERS(OPERAND("USER", "user_id"), SINCE_FLAG,
                FLAG("size", "page_size", "How many posts, up to 200", .fallback = "200")),
     &rankfeed__v1__poll_feed_request__descriptor, .rows = "items", .columns = item_columns,
     .sentence = "Go on with --since={newer_token}"},
    {"feed watch", "Print a feed's posts as they come, until Ctrl-C", "feed watch green",
     PARAMETERS(OPERAND("USER", "user_id"), SINCE_FLAG, JSON_FLAG),
     &rankfeed__v1__watch_feed_request__descriptor, .columns = item_columns, .show = show_arrivals,
     .run = watch_feed},
    {"feed ranking", "Rank a user and everyone they follow", "feed ranking green season",
     PARAMETERS(OPERAND("USER", "user_id"), OPERAND("BOARD", "board_id"), AT_FLAG),
     &rankfeed__v1__get_following_ranking_request__descriptor, .show = entries_show},
    {"feed backlog", "Show how many posts are still being delivered", "feed backlog",
     .request = &rankfeed__v1__get_delivery_status_request__descriptor,
     .columns = COLUMNS(COLUMN("pending posts", "pending_posts", STYLE_NUMBER),
                        COLUMN("oldest", "oldest_pending_age", STYLE_DURATION)),
     .watches = true, .on_console = true},
    {},
};

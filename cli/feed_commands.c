#include "cli/commands.h"

#include "base/limits.h"
#include "cli/decimal.h"
#include "cli/print.h"

#include <glib.h>
#include <stdio.h>

const struct error *publish(struct cli *cli, const char *author_id, const char *text) {
    Rankfeed__V1__PublishRequest request = RANKFEED__V1__PUBLISH_REQUEST__INIT;
    request.author_id = message_string(author_id);
    request.body = message_bytes(bytes_of(text));
    const Rankfeed__V1__PublishResponse *response = NULL;
    const struct error *error = cli_call(cli, cli->arena, PEER_FEED, &request.base, &response);
    if (!error) {
        bool pulled = response->delivery == RANKFEED__V1__DELIVERY__DELIVERY_PULL;
        printf("%s published %s, delivered by %s.\n", author_id, response->post->id,
               pulled ? "pull" : "push");
    }
    return error;
}

const struct error *command_post(struct cli *cli) {
    const struct error *error = cli_parse(cli, (const struct flag[]){{0}});
    return error ? error : publish(cli, cli->operands[0], cli->operands[1]);
}

static const char *local_time(struct arena *arena, const Google__Protobuf__Timestamp *time) {
    g_autoptr(GDateTime) local = g_date_time_new_from_unix_local(time->seconds);
    g_autofree char *text = g_date_time_format(local, "%F %T");
    return arena_printf(arena, "%s", text);
}

static void print_feed(struct arena *arena, const Rankfeed__V1__GetFeedResponse *page) {
    bool ranked = page->view != NULL;
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    for (size_t i = 0; i <= page->n_items; i++) {
        const Rankfeed__V1__FeedItem *item = i > 0 ? page->items[i - 1] : NULL;
        const char *row[] = {"TIME", "AUTHOR", "RANK", "POST"};
        if (item) {
            row[0] = local_time(arena, item->post->create_time);
            row[1] = printable(arena, bytes_of(item->post->author_id));
            row[2] = item->author_entry ? decimal_format(arena, item->author_entry->rank, 0) : "-";
            row[3] = printable(arena, bytes_of_field(item->post->body));
        }
        for (size_t column = 0; column < G_N_ELEMENTS(row); column++) {
            if (ranked || column != 2) {
                g_ptr_array_add(cells, (char *)row[column]);
            }
        }
    }
    print_table(ranked ? "llrl" : "lll", (const char **)cells->pdata, page->n_items + 1);
}

const struct error *show_feed(struct cli *cli, const char *user_id, const char *board_id,
                              int64_t size) {
    Rankfeed__V1__GetFeedRequest request = RANKFEED__V1__GET_FEED_REQUEST__INIT;
    request.user_id = message_string(user_id);
    request.board_id = message_string(board_id);
    request.page_size = (int32_t)size;
    const Rankfeed__V1__GetFeedResponse *page = NULL;
    const struct error *error = cli_call(cli, cli->arena, PEER_FEED, &request.base, &page);
    if (error) {
        return error;
    }
    print_feed(cli->arena, page);
    if (page->ranks_unavailable) {
        fprintf(stderr, "No ranks: %s\n", page->ranks_error);
    }
    return NULL;
}

const struct error *command_feed(struct cli *cli) {
    const char *board_id = NULL;
    int64_t size = 0;
    const struct flag flags[] = {
        {"board", "BOARD", "", "Show each author's rank on this board", .text = &board_id},
        {"size", "POSTS", "20", "How many to show", .number = &size, .min = 1,
         .max = LIMIT_FEED_PAGE},
        {0},
    };
    const struct error *error = cli_parse(cli, flags);
    return error ? error : show_feed(cli, cli->operands[0], board_id, size);
}

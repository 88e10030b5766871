#include "cli/files/output.h"

#include "base/limits.h"
#include "cli/commands/entries.h"
#include "cli/request.h"
#include "cli/text/date.h"
#include "cli/text/decimal.h"
#include "cli/text/json.h"
#include "cli/text/progress.h"
#include "loop/group.h"
#include "loop/signals.h"

#include <stdio.h>

enum { AUTHORS_AT_ONCE = 32 };

struct export {
    struct invocation *invocation;
    struct output *output;
    size_t erased;

    /* Of follows or posts. */
    const struct error *(*export_author)(struct export *export, struct arena *arena,
                                         const char *id);
    char *const *author_ids;
};

/* output_close has the cause. */
static const struct error unwritable = {CODE_INTERNAL, REASON_INTERNAL, "cannot write"};

static bool write_entries(void *context, const void *response) {
    struct export *export = context;
    const Rankfeed__V1__ExportEntriesResponse *page = response;
    bool written = true;
    for (size_t i = 0; written && i < page->n_entries; i++) {
        const Rankfeed__V1__Entry *entry = page->entries[i];
        char numbers[3][DECIMAL_MOST_BYTES];
        char time[DATE_MOST_BYTES];
        export->erased += !*entry->member_id;
        written = !*entry->member_id ||
                  output_row(export->output,
                             (struct bytes[]){decimal_put(numbers[0], entry->rank, 0),
                                              bytes_of(entry->member_id),
                                              decimal_put(numbers[1], entry->score,
                                                          export->invocation->board->decimals),
                                              decimal_put(numbers[2], entry->subscore, 0),
                                              date_put(time, ms_of_timestamp(entry->achieve_time)),
                                              bytes_of_field(entry->metadata)});
    }
    size_t rows = output_rows(export->output);
    progress_show("Exporting", rows, (double)rows / (double)MAX(page->view->total, 1));
    return written;
}

static const struct error *export_scores(struct invocation *invocation) {
    Rankfeed__V1__ExportEntriesRequest *request = nullptr;
    bool with_metadata = !argument(invocation, "no-metadata");
    const struct output_column columns[] = {
        {"rank", CELL_NUMBER},
        {"member", CELL_TEXT},
        {"score", CELL_PLAIN},
        {"subscore", CELL_PLAIN},
        {"achieve_time", CELL_PLAIN},
        {with_metadata ? "metadata" : nullptr, CELL_BYTES},
        {},
    };
    struct export export = {.invocation = invocation};
    signals_cancel_on_stop(invocation->arena);
    const struct error *error = invocation_find_board(invocation);
    error = error ? error : request_build(invocation, &request);
    error = error ? error : output_open(invocation, columns, &export.output);
    if (error) {
        return error;
    }
    request->with_metadata = with_metadata;
    error = output_close(export.output, cli_listen(invocation->cli, invocation->arena,
                                                   &request->base, write_entries, &export));
    if (!error && export.erased > 0) {
        fprintf(stderr, "Rows of erased members, left out: %zu.\n", export.erased);
    }
    return error;
}

static const struct error *export_nth_author(void *context, struct arena *arena, size_t index) {
    struct export *export = context;
    progress_show("Exporting", output_rows(export->output), -1);
    return export->export_author(export, arena, export->author_ids[index]);
}

static const struct error *export_authors(void *context, struct arena *arena,
                                          const void *response) {
    const Rankfeed__V1__ListAuthorsResponse *page = response;
    ((struct export *)context)->author_ids = page->user_ids;
    return group_for_each(arena, page->n_user_ids, AUTHORS_AT_ONCE, export_nth_author, context);
}

/* Of those that the flag names, or of all. */
static const struct error *export_by_author(struct export export, const char *flag,
                                            const struct output_column *columns) {
    struct invocation *invocation = export.invocation;
    signals_cancel_on_stop(invocation->arena);
    const struct error *error = output_open(invocation, columns, &export.output);
    if (error) {
        return error;
    }
    Rankfeed__V1__ListAuthorsResponse named = {.user_ids = (char **)arguments(invocation, flag)};
    named.n_user_ids = g_strv_length(named.user_ids);
    Rankfeed__V1__ListAuthorsRequest request = RANKFEED__V1__LIST_AUTHORS_REQUEST__INIT;
    request.page_size = LIMIT_USERS_PAGE;
    return output_close(export.output, named.n_user_ids
                                           ? export_authors(&export, invocation->arena, &named)
                                           : cli_list(invocation->cli, invocation->arena,
                                                      &request.base, export_authors, &export));
}

struct followers {
    struct output *output;
    struct bytes target;
};

static const struct error *write_followers(void *context, struct arena *, const void *response) {
    const struct followers *followers = context;
    const Rankfeed__V1__ListFollowersResponse *page = response;
    bool written = true;
    for (size_t i = 0; written && i < page->n_user_ids; i++) {
        written = output_row(followers->output,
                             (struct bytes[]){bytes_of(page->user_ids[i]), followers->target});
    }
    return written ? nullptr : &unwritable;
}

static const struct error *export_followers(struct export *export, struct arena *arena,
                                            const char *id) {
    Rankfeed__V1__ListFollowersRequest request = RANKFEED__V1__LIST_FOLLOWERS_REQUEST__INIT;
    request.user_id = message_string(id);
    request.page_size = LIMIT_USERS_PAGE;
    return cli_list(export->invocation->cli, arena, &request.base, write_followers,
                    &(struct followers){export->output, bytes_of(id)});
}

static const struct error *export_follows(struct invocation *invocation) {
    static const struct output_column columns[] = {{"user", CELL_TEXT}, {"target", CELL_TEXT}, {}};
    return export_by_author((struct export){invocation, .export_author = export_followers},
                            "target", columns);
}

/* Posts come newest first, but an import orders those of one millisecond as it meets them. So they
 * are held, and written oldest first. */
struct instant {
    struct output *output;
    struct bytes author;
    int64_t ms;
    struct arena *arena;
    GSList *posts; /* Each is its id and its body. */
};

static bool write_instant(struct instant *instant) {
    char time[DATE_MOST_BYTES];
    bool written = true;
    for (GSList *link = instant->posts; written && link; link = link->next) {
        const struct bytes *post = link->data;
        written =
            output_row(instant->output, (struct bytes[]){post[0], instant->author,
                                                         date_put(time, instant->ms), post[1]});
    }
    g_slist_free(g_steal_pointer(&instant->posts));
    arena_free(instant->arena);
    return written;
}

static const struct error *take_posts(void *context, struct arena *, const void *response) {
    struct instant *instant = context;
    const Rankfeed__V1__ListUserPostsResponse *page = response;
    bool written = true;
    for (size_t i = 0; written && i < page->n_posts; i++) {
        const Rankfeed__V1__Post *post = page->posts[i];
        if (ms_of_timestamp(post->create_time) != instant->ms) {
            written = write_instant(instant);
            instant->ms = ms_of_timestamp(post->create_time);
            instant->arena = arena_new();
        }
        struct bytes *held = ARENA_NEW(instant->arena, struct bytes, 2);
        held[0] = bytes_copy(instant->arena, bytes_of(post->id));
        held[1] = bytes_copy(instant->arena, bytes_of_field(post->body));
        instant->posts = g_slist_prepend(instant->posts, held);
    }
    return written ? nullptr : &unwritable;
}

static const struct error *export_own_posts(struct export *export, struct arena *arena,
                                            const char *id) {
    Rankfeed__V1__ListUserPostsRequest request = RANKFEED__V1__LIST_USER_POSTS_REQUEST__INIT;
    request.user_id = message_string(id);
    request.page_size = LIMIT_FEED_PAGE;
    struct instant instant = {export->output, bytes_of(id), .arena = arena_new()};
    const struct error *error =
        cli_list(export->invocation->cli, arena, &request.base, take_posts, &instant);
    return write_instant(&instant) ? error : &unwritable;
}

static const struct error *export_posts(struct invocation *invocation) {
    static const struct output_column columns[] = {{"id", CELL_TEXT},
                                                   {"author", CELL_TEXT},
                                                   {"create_time", CELL_PLAIN},
                                                   {"body", CELL_BYTES},
                                                   {}};
    return export_by_author((struct export){invocation, .export_author = export_own_posts},
                            "author", columns);
}

const struct command export_commands[] = {
    {"export scores", "Write a board's rows to a file, or to standard output",
     "export scores season season.csv\nexport scores season --final --to-rank 100 --format jsonl",
     PARAMETERS(OPERAND("BOARD", "board_id"), OUTPUT_PARAMETERS,
                FLAG("from-rank", "from_rank", "The first rank to write"),
                FLAG("to-rank", "to_rank", "The last. A tie comes whole"),
                FLAG("no-metadata", nullptr, "Leave it out, which is faster"), READ_FLAGS),
     &rankfeed__v1__export_entries_request__descriptor, .run = export_scores},
    {"export follows", "Write who follows whom", "export follows follows.csv.gz",
     PARAMETERS(OUTPUT_PARAMETERS,
                FLAG("target", nullptr, "Only this user's followers. May be repeated",
                     .placeholder = "USER")),
     .run = export_follows},
    {"export posts", "Write the posts", "export posts red.jsonl --author red",
     PARAMETERS(OUTPUT_PARAMETERS, FLAG("author", nullptr, "Only this user's. May be repeated",
                                        .placeholder = "USER")),
     .run = export_posts},
    {},
};

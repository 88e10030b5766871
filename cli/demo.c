#include "cli/commands.h"

#include "base/clock.h"
#include "cli/stack.h"
#include "cli/upload.h"
#include "loop/signals.h"

#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    /* The feed service's default threshold, so the celebrity is delivered by pull. */
    CELEBRITY_FOLLOWERS = 100000,
    FRIENDS = 3,
    DIRECTORY_DEPTH = 4,
};

static const char board_id[] = "demo-season";
static const char celebrity[] = "demo:1";
static const char viewer[] = "demo:2";

static struct bytes player(char *buffer, int64_t number) {
    char *end = bytes_put_decimal(stpcpy(buffer, "demo:"), (uint64_t)number);
    *end = '\0';
    return (struct bytes){buffer, (size_t)(end - buffer)};
}

static void narrate(const char *text) {
    printf("\n== %s\n", text);
    fflush(stdout);
}

static void report_time(int64_t start_ms) {
    printf("Done in %.1f s.\n", (double)(clock_steady_ms() - start_ms) / SECOND_MS);
}

static const struct error *load_players(struct cli *cli, int64_t players) {
    narrate(arena_printf(cli->arena, "Loading %" PRId64 " players and building their snapshot",
                         players));
    int64_t start_ms = clock_steady_ms();
    Rankfeed__V1__Board board = RANKFEED__V1__BOARD__INIT;
    board.id = message_string(board_id);
    board.mode = RANKFEED__V1__MODE__MODE_SNAPSHOT;
    board.operation = RANKFEED__V1__OPERATION__OPERATION_SET;
    board.refresh_interval = message_duration(cli->arena, HOUR_MS);
    struct upload *upload = NULL;
    const struct error *error = create_board(cli, &board);
    error = error ? error : upload_new(cli->arena, &upload);
    for (int64_t i = 1; !error && i <= players; i++) {
        char id[32];
        double skill = g_random_double() * g_random_double();
        int64_t score = i == 1 ? 100000 : i == 2 ? 100 : (int64_t)(skill * skill * 100000);
        upload_add(upload,
                   (struct upload_row){.line = (size_t)i, .id = player(id, i), .score = score});
    }
    error = error ? error : upload_scores(upload, cli, board_id);
    error = error ? error : build_snapshot(cli, board_id);
    if (!error) {
        report_time(start_ms);
    }
    return error ? error : show_top(cli, board_id, 3);
}

static const struct error *jump(struct cli *cli) {
    narrate(arena_printf(cli->arena, "What %s sees", viewer));
    const struct error *error = show_around(cli, board_id, viewer, 5);
    if (error) {
        return error;
    }
    narrate(arena_printf(cli->arena,
                         "%s reaches 90100, and sees the new rank at once, on the same snapshot",
                         viewer));
    error = submit_score(cli, board_id, viewer, "90100");
    return error ? error : show_around(cli, board_id, viewer, 5);
}

static const struct error *load_follows(struct cli *cli) {
    narrate(arena_printf(cli->arena, "Loading a follow graph in which %s has %d followers",
                         celebrity, CELEBRITY_FOLLOWERS));
    int64_t start_ms = clock_steady_ms();
    struct upload *upload = NULL;
    const struct error *error = upload_new(cli->arena, &upload);
    for (int64_t i = 2; !error && i < 2 + CELEBRITY_FOLLOWERS; i++) {
        char id[32];
        char friend[32];
        upload_add(upload,
                   (struct upload_row){.id = player(id, i), .target_id = bytes_of(celebrity)});
        for (int64_t j = 1; i < 1000 && j <= FRIENDS; j++) {
            upload_add(upload, (struct upload_row){.id = player(id, i),
                                                   .target_id = player(friend, i + j)});
        }
    }
    error = error ? error : upload_follows(upload, cli);
    if (!error) {
        report_time(start_ms);
    }
    return error;
}

static const struct error *post_and_read(struct cli *cli) {
    static const char *const posts[][2] = {
        {"demo:3", "First match of the season"},
        {celebrity, "Still at the top"},
        {"demo:4", "Looking for a team"},
        {viewer, "Up 90000 in one game"},
    };
    narrate("Four players post");
    const struct error *error = NULL;
    for (size_t i = 0; !error && i < G_N_ELEMENTS(posts); i++) {
        error = publish(cli, posts[i][0], posts[i][1]);
    }
    if (error) {
        return error;
    }
    narrate(arena_printf(cli->arena, "The feed of %s, with each author's rank", viewer));
    return show_feed(cli, viewer, board_id, 10);
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED) {
    return remove(path);
}

static void remove_directory(void *path) {
    nftw(path, remove_entry, DIRECTORY_DEPTH, FTW_DEPTH | FTW_PHYS);
    g_free(path);
}

static const struct error *start_private_stack(struct cli *cli) {
    g_autoptr(GError) failure = NULL;
    char *directory = g_dir_make_tmp("rankfeed-demo-XXXXXX", &failure);
    if (!directory) {
        return error_new(cli->arena, REASON_INTERNAL, "%s", failure->message);
    }
    arena_defer(cli->arena, remove_directory, directory);
    for (enum peer peer = 0; peer < PEERS; peer++) {
        cli->addresses[peer] = arena_printf(cli->arena, "127.0.0.1:%d", stack_free_port());
    }
    puts("== Starting a private Redis and the three services, on temporary data");
    return stack_start(cli, directory, &(struct stack *){NULL});
}

const struct error *command_demo(struct cli *cli) {
    bool running = false;
    int64_t players = 0;
    const struct flag flags[] = {
        {"players", "COUNT", "1000000", "How many to generate", .number = &players, .min = 10,
         .max = 100000000},
        {"running", NULL, NULL,
         "Use the services that are running, and leave the board demo-season and users demo:N "
         "there",
         .on = &running},
        {0},
    };
    signals_cancel_on_stop(cli->arena);
    const struct error *error = cli_parse(cli, flags);
    error = error || running ? error : start_private_stack(cli);
    error = error ? error : load_players(cli, players);
    error = error ? error : jump(cli);
    error = error ? error : load_follows(cli);
    return error ? error : post_and_read(cli);
}

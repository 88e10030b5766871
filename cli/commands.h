/* The commands, and the parts of them that the demo uses too. */
#pragma once

#include "cli/cli.h"

/* board_commands.c */
const struct error *command_board_create(struct cli *cli);
const struct error *command_submit(struct cli *cli);
const struct error *command_top(struct cli *cli);
const struct error *command_around(struct cli *cli);
const struct error *create_board(struct cli *cli, Rankfeed__V1__Board *board);
const struct error *submit_score(struct cli *cli, const char *board_id, const char *member_id,
                                 const char *score);
const struct error *show_top(struct cli *cli, const char *board_id, int64_t size);
const struct error *show_around(struct cli *cli, const char *board_id, const char *member_id,
                                int64_t size);

/* snapshot_commands.c */
const struct error *command_snapshot_build(struct cli *cli);
const struct error *command_snapshot_list(struct cli *cli);
const struct error *build_snapshot(struct cli *cli, const char *board_id);

/* feed_commands.c */
const struct error *command_post(struct cli *cli);
const struct error *command_feed(struct cli *cli);
const struct error *publish(struct cli *cli, const char *author_id, const char *text);
const struct error *show_feed(struct cli *cli, const char *user_id, const char *board_id,
                              int64_t size);

/* import_commands.c */
const struct error *command_import_scores(struct cli *cli);
const struct error *command_import_follows(struct cli *cli);

/* stack.c, demo.c */
const struct error *command_up(struct cli *cli);
const struct error *command_health(struct cli *cli);
const struct error *command_demo(struct cli *cli);

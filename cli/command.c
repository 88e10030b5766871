#include "cli/command.h"

#define TABLES(...) ((const struct command *const[]){__VA_ARGS__, nullptr})

const struct topic topics[] = {
    {"Running it", TABLES(stack_commands, demo_commands, status_commands, console_commands)},
    {"Scores", TABLES(score_commands, histogram_commands)},
    {"Boards", TABLES(board_commands, snapshot_commands)},
    {"Members", TABLES(member_commands)},
    {"Feeds", TABLES(user_commands, post_commands)},
    {"Files", TABLES(import_score_commands, import_feed_commands, export_commands)},
    {"Help", TABLES(completion_commands, manual_commands)},
    {},
};

const struct command **commands_all(struct arena *arena) {
    GArray *all = arena_array(arena, sizeof(struct command *));
    for (const struct topic *topic = topics; topic->title; topic++) {
        for (const struct command *const *table = topic->tables; *table; table++) {
            for (const struct command *command = *table; command->name; command++) {
                g_array_append_val(all, command);
            }
        }
    }
    return (void *)g_array_append_vals(all, &(void *){nullptr}, 1)->data;
}

const struct command *command_named(struct arena *arena, const char *name) {
    const struct command **command = commands_all(arena);
    while (*command && strcmp((*command)->name, name) != 0) {
        command++;
    }
    return *command;
}

const struct parameter *command_parameters(struct arena *arena, const struct command *command) {
    static const struct parameter yes = FLAG("yes", nullptr, "Do not ask first");
    static const struct parameter watch = FLAG("watch", nullptr, "Keep it up to date until Ctrl-C");
    static const struct parameter json = JSON_FLAG;
    static const struct parameter end;
    GArray *all = arena_array(arena, sizeof(struct parameter));
    for (const struct parameter *own = command->parameters; own && own->name; own++) {
        g_array_append_vals(all, own, 1);
    }
    g_array_append_vals(all, &yes, command->question != nullptr);
    g_array_append_vals(all, &watch, command->watches);
    g_array_append_vals(all, &json, !command->run);
    return (void *)g_array_append_vals(all, &end, 1)->data;
}

const char *command_operands(struct arena *arena, const struct command *command) {
    const char *text = "";
    for (const struct parameter *own = command->parameters; own && own->name; own++) {
        if (parameter_is_operand(own)) {
            text = arena_printf(arena, "%s%s%s", text, *text ? " " : "", own->name);
        }
    }
    return text;
}

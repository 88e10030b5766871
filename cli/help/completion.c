/* Each shell's script only passes the words typed so far to `rankfeed complete`. */
#include "cli/request.h"

#include "base/limits.h"

#include <stdio.h>

enum { PATIENCE_MS = 500 };

static const unsigned char bash_script[] = {
#embed "completion.bash" suffix(, 0)
};
static const unsigned char zsh_script[] = {
#embed "completion.zsh" suffix(, 0)
};
static const unsigned char fish_script[] = {
#embed "completion.fish" suffix(, 0)
};

static const char *const shells[] = {"bash", "zsh", "fish", nullptr};

static const struct error *print_script(struct invocation *invocation) {
    const void *const scripts[] = {bash_script, zsh_script, fish_script};
    for (size_t i = 0; shells[i]; i++) {
        if (strcmp(argument(invocation, "SHELL"), shells[i]) == 0) {
            fputs(scripts[i], stdout);
            return nullptr;
        }
    }
    return invocation_misuse(invocation, "SHELL must be bash, zsh or fish");
}

struct completion {
    struct invocation *invocation;
    const char *typed; /* Of the last word. */
};

static void offer(const struct completion *completion, const char *word) {
    if (g_str_has_prefix(word, completion->typed)) {
        puts(word);
    }
}

static void offer_all(const struct completion *completion, const char *const *words) {
    for (; words && *words; words++) {
        offer(completion, *words);
    }
}

/* `noun` is null for the first word. */
static void offer_commands(const struct completion *completion, const char *noun) {
    g_autofree char *last = nullptr;
    for (const struct command **each = commands_all(completion->invocation->arena); *each; each++) {
        g_auto(GStrv) words = g_strsplit((*each)->name, " ", 2);
        const char *word = !noun ? words[0] : strcmp(noun, words[0]) == 0 ? words[1] : nullptr;
        if (word && g_strcmp0(word, last) != 0) {
            offer(completion, word);
            g_free(last);
            last = g_strdup(word);
        }
    }
}

static const struct error *offer_page(void *completion, struct arena *, const void *response) {
    const Rankfeed__V1__ListBoardsResponse *page = response;
    for (size_t i = 0; i < page->n_boards; i++) {
        offer(completion, page->boards[i]->id);
    }
    return nullptr;
}

/* With no server there are none to offer. */
static void offer_boards(struct completion *completion) {
    struct invocation *invocation = completion->invocation;
    Rankfeed__V1__ListBoardsRequest request = RANKFEED__V1__LIST_BOARDS_REQUEST__INIT;
    request.page_size = LIMIT_BOARDS_PAGE;
    invocation->cli->timeout_ms = PATIENCE_MS;
    cli_list(invocation->cli, invocation->arena, &request.base, offer_page, completion);
}

/* All that the command takes, then one with no name. */
static const struct flag *flags_of(struct invocation *invocation, const struct command *command) {
    GArray *flags = arena_array(invocation->arena, sizeof(struct flag));
    for (const struct parameter *each = command_parameters(invocation->arena, command); each->name;
         each++) {
        struct flag flag = request_flag(invocation->arena, command, each);
        g_array_append_vals(flags, &flag, !parameter_is_operand(each));
    }
    const struct flag *common = cli_flags(invocation->cli);
    do {
        g_array_append_vals(flags, common, 1);
    } while (common++->name);
    return (void *)flags->data;
}

/* The flag that waits for a value after this word, or null. */
static const struct flag *flag_opened_by(const struct flag *flags, const char *word) {
    for (; g_str_has_prefix(word, "--") && flags->name; flags++) {
        if (flags->placeholder && strcmp(flags->name, word + 2) == 0) {
            return flags;
        }
    }
    return nullptr;
}

/* `words` are those between the command's name and the last. */
static void offer_arguments(struct completion *completion, const struct command *command,
                            char *const *words) {
    const struct flag *flags = flags_of(completion->invocation, command);
    const struct parameter *operand = command->parameters;
    const struct flag *open = nullptr;
    for (; words[1]; words++) {
        bool is_operand = !open && words[0][0] != '-';
        open = open ? nullptr : flag_opened_by(flags, *words);
        operand += is_operand && operand && operand->name && !strstr(operand->name, "...");
    }
    const char *wanted = open ? open->placeholder : operand && operand->name ? operand->name : "";
    if (!open && completion->typed[0] == '-') {
        for (; flags->name; flags++) {
            offer(completion, arena_printf(completion->invocation->arena, "--%s", flags->name));
        }
    } else if (g_str_has_prefix(wanted, "BOARD")) {
        offer_boards(completion);
    } else {
        offer_all(completion, open                           ? open->choices
                              : strcmp(wanted, "SHELL") == 0 ? shells
                                                             : nullptr);
    }
}

static const struct error *complete(struct invocation *invocation) {
    struct arena *arena = invocation->arena;
    char *const *words = arguments(invocation, "WORD...");
    struct completion completion = {invocation, argument(invocation, "WORD...")};
    const struct command *command = words[1] ? command_named(arena, words[0]) : nullptr;
    if (command) {
        offer_arguments(&completion, command, words + 1);
    } else if (!words[1] || !words[2]) {
        offer_commands(&completion, words[1] ? words[0] : nullptr);
    } else {
        command = command_named(arena, arena_printf(arena, "%s %s", words[0], words[1]));
        if (command) {
            offer_arguments(&completion, command, words + 2);
        }
    }
    return nullptr;
}

const struct command completion_commands[] = {
    {"completion", "Print the completion script for bash, zsh or fish",
     "completion bash >rankfeed.bash", PARAMETERS(OPERAND("SHELL", nullptr)), .run = print_script},
    {"complete", "List what the last word could be, for those scripts", "complete -- board cr",
     PARAMETERS(OPERAND("WORD...", nullptr)), .run = complete},
    {},
};

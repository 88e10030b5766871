#include "cli/run.h"

#include "base/clock.h"
#include "cli/request.h"
#include "cli/text/decimal.h"
#include "cli/text/json.h"
#include "cli/text/printable.h"
#include "loop/signals.h"

#include <stdio.h>
#include <unistd.h>

enum { LARGEST_PAGE = 1000 };

static void append_filled_in(const struct invocation *invocation, const char *pattern,
                             json_t *reply, GString *out) {
    g_auto(GStrv) parts = g_strsplit_set(pattern, "{}", -1);
    for (size_t i = 0; parts[i]; i++) {
        const char *given = i % 2 ? argument(invocation, parts[i]) : nullptr;
        g_string_append(out, i % 2 == 0 ? parts[i]
                             : given    ? printable(invocation->arena, bytes_of(given))
                                        : table_cell(invocation->arena, json_at(reply, parts[i]),
                                                     STYLE_TEXT, nullptr));
    }
}

static const struct error *confirm(struct invocation *invocation, const void *request) {
    const struct command *command = invocation->command;
    if (!command->question || argument(invocation, "yes") ||
        (command->needs_question && !command->needs_question(invocation, request))) {
        return nullptr;
    }
    g_autoptr(GString) question = g_string_new(nullptr);
    append_filled_in(invocation, command->question, nullptr, question);
    fprintf(stderr, "%s [y/N] ", question->str);
    char answer[16];
    if (!fgets(answer, sizeof answer, stdin)) {
        fputc('\n', stderr);
        return invocation_misuse(invocation, "nobody answered, so nothing was done; add --yes");
    }
    return g_regex_match_simple("^\\s*y(es)?\\s*$", answer, G_REGEX_CASELESS | G_REGEX_RAW, 0)
               ? nullptr
               : error_new(invocation->arena, REASON_CANCELLED, "nothing was done");
}

struct listing {
    const struct invocation *invocation;
    int32_t *page_size;
    int64_t wanted;
    json_t *rows;
    json_t *last_page;
};

static const struct error *take_page(void *context, struct arena *, const void *response) {
    struct listing *listing = context;
    json_decref(listing->last_page);
    listing->last_page = json_of_message(response);
    json_array_extend(listing->rows,
                      json_at(listing->last_page, listing->invocation->command->rows));
    int64_t missing = listing->wanted - (int64_t)json_array_size(listing->rows);
    *listing->page_size = (int32_t)CLAMP(missing, 0, LARGEST_PAGE);
    return nullptr;
}

/* The reply is the last page, with the rows of all. */
static const struct error *gather_pages(struct invocation *invocation, ProtobufCMessage *request,
                                        json_t **reply) {
    struct listing listing = {invocation, field_named(request, "page_size"), .rows = json_array()};
    const struct error *error = argument_read(
        invocation, (struct flag){"size", .number = &listing.wanted, .min = 1, .max = INT32_MAX});
    *listing.page_size = (int32_t)MIN(listing.wanted, LARGEST_PAGE);
    error =
        error ? error : cli_list(invocation->cli, invocation->arena, request, take_page, &listing);
    json_object_set_new(listing.last_page, invocation->command->rows, listing.rows);
    *reply = listing.last_page;
    return error;
}

static const struct error *call(struct invocation *invocation, json_t **reply) {
    ProtobufCMessage *request = nullptr;
    const struct error *error = request_build(invocation, &request);
    error = error ? error : confirm(invocation, request);
    if (!error && invocation->command->pages) {
        return gather_pages(invocation, request, reply);
    }
    const ProtobufCMessage *response = nullptr;
    error = error ? error : cli_call(invocation->cli, invocation->arena, request, &response);
    *reply = error ? nullptr : json_of_message(response);
    return error;
}

/* As text, since many readers of JSON would round a number. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as our own messages.
static const struct error *spell_scores(struct invocation *invocation, json_t *json) {
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < json_array_size(json); i++) {
        error = spell_scores(invocation, json_array_get(json, i));
    }
    for (void *at = json_object_iter(json); !error && at; at = json_object_iter_next(json, at)) {
        const char *key = json_object_iter_key(at);
        json_t *value = json_object_iter_value(at);
        if (!json_is_integer(value) || !g_str_has_suffix(key, "score")) {
            error = spell_scores(invocation, value);
            continue;
        }
        error = invocation_find_board(invocation);
        if (!error) {
            int decimals = strcmp(key, "subscore") == 0 ? 0 : invocation->board->decimals;
            json_object_iter_set_new(json, at,
                                     json_string(decimal_format(
                                         invocation->arena, json_integer_value(value), decimals)));
        }
    }
    return error;
}

const struct error *run_ask(struct invocation *invocation, json_t **reply) {
    const struct command *command = invocation->command;
    *reply = nullptr;
    const struct error *error = (command->ask ? command->ask : call)(invocation, reply);
    json_keep(invocation->arena, *reply);
    return error ? error : spell_scores(invocation, *reply);
}

void run_show(struct invocation *invocation, json_t *reply, GString *out) {
    const struct command *command = invocation->command;
    GTimeZone *zone = invocation_zone(invocation);
    if (command->rows) {
        table_append(out, invocation->arena, command->columns, json_at(reply, command->rows), zone);
    } else if (command->columns) {
        table_append_record(out, invocation->arena, command->columns, reply, zone);
    }
    if (command->sentence) {
        append_filled_in(invocation, command->sentence, reply, out);
        g_string_append_c(out, '\n');
    }
}

static void render(struct invocation *invocation, json_t *reply, GString *out) {
    const struct command *command = invocation->command;
    if (argument(invocation, "json")) {
        bool repeats = argument(invocation, "watch") || command->run;
        json_append(out, reply, repeats ? JSON_COMPACT : JSON_INDENT(2));
        g_string_append_c(out, '\n');
    } else {
        (command->show ? command->show : run_show)(invocation, reply, out);
    }
}

void run_print(struct invocation *invocation, json_t *reply) {
    g_autoptr(GString) out = g_string_new(nullptr);
    render(invocation, reply, out);
    fputs(out->str, stdout);
    fflush(stdout);
}

/* A server that is away for a while does not end it. */
static const struct error *look(struct invocation *invocation, bool first, GString *out) {
    struct invocation once = *invocation;
    once.arena = arena_new();
    json_t *reply = nullptr;
    const struct error *error = run_ask(&once, &reply);
    if (!error) {
        render(&once, reply, out);
    } else if (!first && error->code == CODE_UNAVAILABLE) {
        reply = json_keep(once.arena, json_pack("{s:o}", "error", json_of_text(error->message)));
        if (argument(invocation, "json")) {
            render(&once, reply, out);
        } else {
            g_string_append_printf(out, "Waiting: %s\n",
                                   printable(once.arena, bytes_of(error->message)));
        }
        error = nullptr;
    }
    invocation->misused = once.misused;
    error = error_copy(invocation->arena, error);
    arena_free(once.arena);
    return error;
}

static const struct error *watch(struct invocation *invocation) {
    bool plain = argument(invocation, "json");
    const char *divider = plain ? "" : isatty(STDOUT_FILENO) ? "\033[H\033[2J" : "\n";
    g_autoptr(GString) shown = g_string_new(nullptr);
    signals_cancel_on_stop(invocation->arena);
    const struct error *error = nullptr;
    for (bool first = true; !error && !ferror(stdout); first = false) {
        g_autoptr(GString) out = g_string_new(nullptr);
        error = look(invocation, first, out);
        if (!error && !g_string_equal(out, shown)) {
            printf("%s%s", first && *divider == '\n' ? "" : divider, out->str);
            fflush(stdout);
            g_string_assign(shown, out->str);
        }
        error = error ? error : fiber_sleep(SECOND_MS);
    }
    return fiber_cancelled() ? nullptr : error;
}

const struct error *run_command(struct invocation *invocation) {
    if (invocation->command->run) {
        return invocation->command->run(invocation);
    }
    if (argument(invocation, "watch")) {
        return watch(invocation);
    }
    json_t *reply = nullptr;
    const struct error *error = run_ask(invocation, &reply);
    if (error) {
        return error;
    }
    run_print(invocation, reply);
    if (invocation->command->pages && !argument(invocation, "json") &&
        *json_text_at(reply, "next_page_token")) {
        fputs("There are more: raise --size.\n", stderr);
    }
    return nullptr;
}

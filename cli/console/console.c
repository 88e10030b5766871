/* A page, and the commands that are marked `on_console` as its data: /api/top?BOARD=season.
 *
 * Another site cannot read a reply, for want of CORS headers, nor pass for this one by pointing its
 * name at loopback, since the Host must be ours. If the console holds credentials, its path is also
 * a secret, so that it lends them to no other user of the machine. */
#include "cli/run.h"

#include "base/random.h"
#include "cli/text/json.h"
#include "loop/group.h"
#include "loop/signals.h"
#include "service/http.h"

#include <event2/buffer.h>
#include <event2/keyvalq_struct.h>
#include <openssl/crypto.h>
#include <stdio.h>

enum {
    MOST_AT_ONCE = 64,
    PATIENCE_MS = 5000,
    HTTP_FORBIDDEN_STATUS = 403,
};

static const unsigned char index_html[] = {
#embed "index.html" suffix(, 0)
};
static const unsigned char console_css[] = {
#embed "console.css" suffix(, 0)
};
static const unsigned char console_js[] = {
#embed "console.js" suffix(, 0)
};

static const struct {
    const char *path;
    const char *type;
    const void *text;
} assets[] = {
    {"", "text/html; charset=utf-8", index_html},
    {"console.css", "text/css; charset=utf-8", console_css},
    {"console.js", "text/javascript; charset=utf-8", console_js},
};

static const char *const guards[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
};

struct console {
    struct cli *cli;
    const char *root; /* "/", or "/SECRET/". */
    struct group answering;
};

struct question {
    struct console *console;
    struct evhttp_request *request;
    const char *name; /* Of the command, with a slash between its words. */
};

static void respond(struct evhttp_request *request, int status, const char *type,
                    const char *text) {
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    for (size_t i = 0; i < G_N_ELEMENTS(guards); i++) {
        evhttp_add_header(headers, guards[i][0], guards[i][1]);
    }
    evhttp_add_header(headers, "Content-Type", type);
    evbuffer_add(evhttp_request_get_output_buffer(request), text, strlen(text));
    evhttp_send_reply(request, status, nullptr, nullptr);
}

static const struct error *ask(const struct question *question, struct arena *arena,
                               json_t **reply) {
    const struct command *command =
        command_named(arena, g_strdelimit(arena_printf(arena, "%s", question->name), "/", ' '));
    if (!command || !command->on_console) {
        return error_new(arena, REASON_UNKNOWN_METHOD, "the console has no such command");
    }
    struct invocation *invocation = invocation_new(question->console->cli, arena, command);
    const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(question->request));
    struct evkeyvalq pairs;
    bool valid = evhttp_parse_query_str(query ? query : "", &pairs) == 0;
    for (const struct evkeyval *pair = pairs.tqh_first; pair; pair = pair->next.tqe_next) {
        valid &= invocation_set(invocation, pair->key, pair->value);
    }
    evhttp_clear_headers(&pairs);
    for (const struct parameter *each = invocation->parameters; each->name; each++) {
        valid &= !parameter_is_operand(each) || argument(invocation, each->name);
    }
    return valid ? run_ask(invocation, reply)
                 : invocation_misuse(invocation, "the query does not fit the command");
}

static void answer(void *context) {
    g_autofree struct question *question = context;
    struct arena *arena = arena_new();
    json_t *reply = nullptr;
    const struct error *error = ask(question, arena, &reply);
    if (error) {
        reply = json_keep(arena, json_pack("{s:o,s:s}", "error", json_of_text(error->message),
                                           "code", error_code_name(error->code)));
    }
    g_autoptr(GString) text = g_string_new(nullptr);
    json_append(text, reply, JSON_COMPACT);
    respond(question->request, HTTP_OK, "application/json", text->str);
    arena_free(arena);
}

/* Any port will do, for a tunnel. A link from another site may open the page, but ask nothing. */
static bool is_from_here(struct evhttp_request *request, bool asks) {
    struct evkeyvalq *headers = evhttp_request_get_input_headers(request);
    const char *host = evhttp_find_header(headers, "Host");
    const char *site = evhttp_find_header(headers, "Sec-Fetch-Site");
    return host &&
           g_regex_match_simple("^(127\\.0\\.0\\.1|localhost|\\[::1\\])(:\\d+)?\\z", host,
                                G_REGEX_RAW, 0) &&
           (!asks || !site || strcmp(site, "same-origin") == 0 || strcmp(site, "none") == 0);
}

static void serve(struct evhttp_request *request, void *context) {
    struct console *console = context;
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    size_t root_size = strlen(console->root);
    bool under_root =
        path && strlen(path) >= root_size && CRYPTO_memcmp(path, console->root, root_size) == 0;
    bool asks = under_root && g_str_has_prefix(path + root_size, "api/");
    if (!under_root || !is_from_here(request, asks)) {
        respond(request, HTTP_FORBIDDEN_STATUS, "text/plain",
                "Open the address that `rankfeed console` printed.\n");
        return;
    }
    if (asks && group_size(&console->answering) < MOST_AT_ONCE) {
        const struct question question = {console, request, path + root_size + strlen("api/")};
        group_spawn(&console->answering, answer, g_memdup2(&question, sizeof question));
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(assets); i++) {
        if (strcmp(path + root_size, assets[i].path) == 0) {
            respond(request, HTTP_OK, assets[i].type, assets[i].text);
            return;
        }
    }
    respond(request, asks ? HTTP_SERVUNAVAIL : HTTP_NOTFOUND, "text/plain",
            asks ? "Too many at once.\n" : "No such page.\n");
}

static const struct error *run_console(struct invocation *invocation) {
    struct arena *arena = invocation->arena;
    struct cli *cli = invocation->cli;
    cli->timeout_ms = MIN(cli->timeout_ms, PATIENCE_MS);
    bool has_credentials = cli->credentials.token || cli->secret_paths[FILE_CERTIFICATE];
    struct console console = {
        cli, .root = has_credentials ? arena_printf(arena, "/%s/", random_secret(arena)) : "/"};
    int64_t port = 0;
    const struct error *error =
        argument_read(invocation, (struct flag){"port", .number = &port, .max = UINT16_MAX});
    struct address address = {"127.0.0.1", (int)port};
    struct evhttp *http = error ? nullptr : http_listen(arena, &address);
    if (!http) {
        return error ? error
                     : error_new(arena, REASON_INTERNAL,
                                 "cannot listen on port %d; is it in use? Give another --port",
                                 address.port);
    }
    evhttp_set_gencb(http, serve, &console);
    signals_cancel_on_stop(arena);
    printf("The console is at http://%s%s until Ctrl-C.\n", address_text(arena, address),
           console.root);
    fflush(stdout);
    latch_wait(&(struct latch){});
    evhttp_set_gencb(http, nullptr, nullptr);
    group_stop(&console.answering);
    return nullptr;
}

const struct command console_commands[] = {
    {"console", "Serve a read-only page of boards and feeds, on loopback", "console --port 8080",
     PARAMETERS(
         FLAG("port", nullptr, "0 picks a free one", .placeholder = "N", .fallback = "7413")),
     .run = run_console},
    {},
};

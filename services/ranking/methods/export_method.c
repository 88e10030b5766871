#include "ranking/methods/methods.h"

#include "base/limits.h"
#include "ranking/reading/entry.h"
#include "ranking/reading/read.h"
#include "snapshot/requests.h"

/* How long the base is kept for a client that has stopped reading. */
constexpr int64_t HOLD_MS = MINUTE_MS;

struct export {
    struct rpc_call *call;
    const Rankfeed__V1__ExportEntriesRequest *request;
    struct read read;
    PageToken token;  /* Its key is where the next message begins. */
    int64_t position; /* Of the first, if the token has no key yet. */
    int64_t held_until_ms;
    bool more;
};

static uint32_t hash_range(struct arena *arena, const Rankfeed__V1__ExportEntriesRequest *request) {
    return (uint32_t)bytes_hash(
        bytes_of_number(arena, (uint64_t)request->from_rank, sizeof(int64_t)),
        (uint64_t)request->to_rank);
}

/* Goes back to the token's version, if its base is still the current one. */
static const struct error *resume(struct export *export) {
    struct screen *screen = &export->read.screen;
    Manifest *manifest = &screen->snapshot.manifest;
    const Place *token = &export->read.token.place;
    if (export->read.token.start != export->token.start) {
        return page_token_refusal(screen->arena);
    }
    export->token.key = export->read.token.key;
    export->token.place = *token;
    if (token->version == manifest->version ||
        (token->version == 0 && screen->edition.board->store.live)) {
        return nullptr;
    }
    const struct error *error = nullptr;
    bool kept = screen->snapshot.list && !screen_is_final(screen) &&
                token->base_id == manifest->base.id && token->scrubs == manifest->scrubs &&
                token->deltas.count <= manifest->deltas.count;
    if (kept) {
        manifest->version = token->version;
        manifest->as_of_ms = token->as_of_ms;
        manifest->deltas = token->deltas;
        error = follower_go_back(edition_follower(&screen->edition), screen->arena, token->deltas,
                                 &screen->snapshot.list);
    }
    return kept && (!error || error->reason != REASON_SNAPSHOT_UNREADABLE)
               ? error
               : error_new(screen->arena, REASON_VERSION_GONE,
                           "resume_token is of a version that has been replaced; start again");
}

/* Finds the first position with `from_rank` or a later one, which may be that of a whole tie. */
static const struct error *find_start(struct export *export) {
    struct screen *screen = &export->read.screen;
    int64_t rank = export->request->from_rank;
    int64_t low = MAX(rank, 1) - 1;
    int64_t high = screen->edition.board->store.ties == TIES_ORDINAL || low == 0 ? low : UINT32_MAX;
    const struct error *error = nullptr;
    while (!error && low < high) {
        screen->question =
            (struct question){.anchor = ANCHOR_POSITION, .position = (low + high) / 2, .size = 1};
        error = screen_ask(screen);
        if (screen->answer.window.count > 0 && screen->answer.first_rank < rank) {
            low = screen->question.position + 1;
        } else {
            high = MIN(screen->question.position, screen->answer.total);
        }
    }
    export->position = low;
    return error;
}

static const struct error *hold_base(struct export *export, struct arena *arena) {
    const struct screen *screen = &export->read.screen;
    if (!screen->snapshot.list || clock_wall_ms() + HOLD_MS / 2 < export->held_until_ms) {
        return nullptr;
    }
    export->held_until_ms = clock_wall_ms() + HOLD_MS;
    const struct error *error =
        request_hold(edition_shelf(&screen->edition), arena, screen->snapshot.manifest.base.id,
                     export->held_until_ms);
    /* A full Redis is a good time to export. */
    return error && error->reason == REASON_STORAGE_FULL ? nullptr : error;
}

static char *advance_token(struct export *export, const struct screen *screen,
                           const struct row *last) {
    const Manifest *manifest = &screen->snapshot.manifest;
    struct row bound = row_successor(screen->arena, last);
    export->token.key = page_token_at(row_encode(screen->arena, &bound)).key;
    export->token.has_place = true;
    export->token.place =
        (Place){manifest->version,
                manifest->base.id,
                manifest->deltas,
                manifest->as_of_ms,
                screen->answer.window.first + (int64_t)screen->answer.window.count,
                manifest->scrubs};
    return read_write_token(&export->read, screen->arena, &export->token);
}

/* The first message of a short range asks for one row more, to see that no tie goes on. */
static size_t page_size(const struct export *export) {
    const Rankfeed__V1__ExportEntriesRequest *request = export->request;
    int64_t ranks = request->to_rank - MAX(request->from_rank, 1) + 1;
    bool is_short =
        export->token.key.size == 0 && request->to_rank > 0 && ranks < LIMIT_ENTRIES_PAGE;
    return is_short ? (size_t)ranks + 1 : LIMIT_ENTRIES_PAGE;
}

static const struct error *send_page(struct export *export, struct arena *arena) {
    struct screen screen = export->read.screen;
    screen.arena = arena;
    screen.bound_place = export->token.place;
    screen.question = (struct question){.position = export->position, .size = page_size(export)};
    bool began = row_decode(page_token_key(&export->token), &screen.question.bound);
    screen.question.anchor = began ? ANCHOR_BOUND : ANCHOR_POSITION;
    const struct error *error = screen_ask(&screen);
    if (error) {
        return error;
    }
    struct entries entries = entries_in_window(&screen);
    struct window window = screen.answer.window;
    while (entries.count > 0 && export->request->to_rank > 0 &&
           entries.at[entries.count - 1].rank > export->request->to_rank) {
        entries.count--;
    }
    export->more = entries.count == screen.question.size &&
                   window.first + (int64_t)entries.count < screen.answer.total;
    error = export->request->with_metadata ? entries_add_metadata(&screen, entries) : nullptr;

    Rankfeed__V1__ExportEntriesResponse response = RANKFEED__V1__EXPORT_ENTRIES_RESPONSE__INIT;
    entries_set(&screen, &response.base, entries);
    response.view = screen_view(&screen);
    if (export->more) {
        response.resume_token = advance_token(export, &screen, entries.at[entries.count - 1].row);
        error = error ? error : hold_base(export, arena);
    }
    return error ? error : rpc_stream_write(export->call, &response.base);
}

static const struct error *begin(struct export *export) {
    const Rankfeed__V1__ExportEntriesRequest *request = export->request;
    struct arena *arena = export->call->arena;
    if (!request || request->from_rank < 0 || request->to_rank < 0 ||
        (request->to_rank > 0 && request->to_rank < request->from_rank)) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "from_rank and to_rank are not a range of ranks");
    }
    const struct read_request asked = {request->board_id,
                                       request->at,
                                       request->min_version,
                                       request->require_final,
                                       .token = request->resume_token,
                                       .exports = true};
    export->token.start = hash_range(arena, request);
    const struct error *error = read_open(export->call->context, arena, &asked, &export->read);
    if (error) {
        return error;
    }
    /* An empty question picks the version, even on a live board that is final. */
    export->read.screen.demand.latest = *request->resume_token;
    error = export->read.screen.edition.board->store.live ? screen_ask(&export->read.screen)
                                                          : screen_open(&export->read.screen);
    return error ? error : *request->resume_token ? resume(export) : find_start(export);
}

const struct error *export_entries(struct rpc_call *call) {
    const void *request = nullptr;
    const struct error *error = rpc_stream_read(call, call->arena, &request);
    struct export export = {call, request, .more = true};
    error = error ? error : begin(&export);
    while (!error && export.more) {
        struct arena *arena = arena_new();
        error = error_copy(call->arena, send_page(&export, arena));
        arena_free(arena);
    }
    return error;
}

#include "ranking/reading/read.h"

#include "base/check.h"
#include "base/limits.h"
#include "ranking/members/groups.h"

static bool is_set(const char *text) {
    return text && *text;
}

char *read_write_token(const struct read *read, struct arena *arena, PageToken *token) {
    token->period = read->screen.edition.period.label;
    return page_token_write(arena, (struct bytes_list){read->scope, G_N_ELEMENTS(read->scope)},
                            token);
}

/* A listing stays in its period when the next one begins. */
static const struct error *follow_token(struct arena *arena, const struct read_request *request,
                                        struct edition *edition, struct read *read) {
    PageToken *token = &read->token;
    const struct error *error = page_token_read(
        arena, (struct bytes_list){read->scope, G_N_ELEMENTS(read->scope)}, request->token, token);
    if (error || token->period == edition->period.label) {
        return error;
    }
    if (request->at || !subject_is_label(token->period)) {
        return page_token_refusal(arena);
    }
    *edition = edition_open(edition->boards, arena, edition->board,
                            board_period_labelled(edition->board, token->period));
    return nullptr;
}

static void name_members(struct read *read, const struct read_request *request,
                         struct bytes_list group) {
    struct screen *screen = &read->screen;
    if (is_set(request->viewer_id)) {
        screen_name(screen, bytes_of(request->viewer_id));
    }
    for (size_t i = 0; i < request->other_count; i++) {
        screen_name(screen, bytes_of(request->others[i]));
    }
    read->group = group.items ? ARENA_NEW(screen->arena, struct live_row *, group.count) : nullptr;
    read->group_size = group.count;
    for (size_t i = 0; read->group && i < group.count; i++) {
        read->group[i] = screen_name(screen, group.items[i]);
    }
}

const struct error *read_open(struct boards *boards, struct arena *arena,
                              const struct read_request *request, struct read *read) {
    if (request->min_version < 0) {
        return error_new(arena, REASON_INVALID_ARGUMENT, "min_version is negative");
    }
    struct edition edition;
    struct bytes_list group = {};
    const struct error *error = check_ids(arena, request->others_field, request->others,
                                          request->other_count, LIMIT_NAMED_MEMBERS);
    error = error ? error : edition_asked(boards, arena, request->board_id, request->at, &edition);
    if (error) {
        return error;
    }
    read->scope[0] = bytes_of_number(arena, request->exports, 1);
    read->scope[1] = bytes_of_number(arena, edition.board->store.incarnation, sizeof(uint64_t));
    read->scope[2] = bytes_of(request->group_id ? request->group_id : "");
    if (is_set(request->token)) {
        error = follow_token(arena, request, &edition, read);
    }
    if (!error && is_set(request->group_id)) {
        error = group_members(boards->redis, arena, request->group_id, &group);
    }
    if (error) {
        return error;
    }
    screen_init(&read->screen, arena, edition, 1 + request->other_count + group.count);
    read->screen.demand = (struct demand){request->min_version, .final = request->require_final};
    name_members(read, request, group);
    return nullptr;
}

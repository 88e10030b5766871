#include "ranking/methods/methods.h"

#include "base/check.h"
#include "base/limits.h"
#include "ranking/members/erasure.h"
#include "ranking/members/groups.h"
#include "ranking/members/moderation.h"

#include <stdlib.h>

const struct error *remove_entry(struct rpc_call *call) {
    const Rankfeed__V1__RemoveEntryRequest *request = call->request;
    Rankfeed__V1__RemoveEntryResponse *response = call->response;

    struct edition edition;
    const struct error *error = check_id(call->arena, "member_id", request->member_id);
    error =
        error ? error
              : edition_asked(call->context, call->arena, request->board_id, request->at, &edition);
    if (!error && edition.board->definition->rollup) {
        return error_new(
            call->arena, REASON_ROLLUP_NOT_WRITABLE,
            "board_id names a rollup; remove the entry from its sources, or hide the member");
    }
    bool removed = false;
    error = error
                ? error
                : moderation_remove(&edition, call->arena, bytes_of(request->member_id), &removed);
    response->removed = removed;
    return error;
}

static const struct error *set_ban(struct rpc_call *call, char *const *board_ids, size_t count,
                                   const char *member_id, bool banned) {
    struct arena *arena = call->arena;
    const struct error *error =
        count ? check_ids(arena, "board_ids", board_ids, count, LIMIT_HIDE_BOARDS)
              : error_new(arena, REASON_INVALID_ARGUMENT, "board_ids is empty");
    error = error ? error : check_id(arena, "member_id", member_id);
    struct board **boards = ARENA_NEW(arena, struct board *, error ? 0 : count);
    for (size_t i = 0; !error && i < count; i++) {
        error = boards_get(call->context, arena, board_ids[i], &boards[i]);
    }
    for (size_t i = 0; !error && i < count; i++) {
        error = error_after_writing(
            arena, moderation_ban(call->context, arena, boards[i], bytes_of(member_id), banned));
    }
    return error;
}

const struct error *hide_member(struct rpc_call *call) {
    const Rankfeed__V1__HideMemberRequest *request = call->request;
    return set_ban(call, request->board_ids, request->n_board_ids, request->member_id, true);
}

const struct error *unhide_member(struct rpc_call *call) {
    const Rankfeed__V1__UnhideMemberRequest *request = call->request;
    return set_ban(call, request->board_ids, request->n_board_ids, request->member_id, false);
}

const struct error *erase_member(struct rpc_call *call) {
    const Rankfeed__V1__EraseMemberRequest *request = call->request;
    const struct error *error = check_id(call->arena, "member_id", request->member_id);
    return error ? error : erasure_run(call->context, call->arena, bytes_of(request->member_id));
}

/* Those that are not yet in `seen`, which then has them too. */
static struct bytes_list new_ids(struct arena *arena, GHashTable *seen, char *const *ids,
                                 size_t count) {
    struct bytes *fresh = ARENA_NEW(arena, struct bytes, count);
    size_t fresh_count = 0;
    for (size_t i = 0; i < count; i++) {
        fresh[fresh_count] = bytes_of(ids[i]);
        fresh_count += (size_t)g_hash_table_add(seen, ids[i]);
    }
    return (struct bytes_list){fresh, fresh_count};
}

const struct error *update_group(struct rpc_call *call) {
    const Rankfeed__V1__UpdateGroupRequest *request = call->request;
    Rankfeed__V1__UpdateGroupResponse *response = call->response;
    const struct boards *boards = call->context;
    struct arena *arena = call->arena;

    const struct error *error = check_id(arena, "group_id", request->group_id);
    error = error ? error
                  : check_ids(arena, "add_member_ids", request->add_member_ids,
                              request->n_add_member_ids, LIMIT_GROUP_MEMBERS);
    error = error ? error
                  : check_ids(arena, "remove_member_ids", request->remove_member_ids,
                              request->n_remove_member_ids, LIMIT_GROUP_MEMBERS);
    if (error) {
        return error;
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    struct bytes_list added =
        new_ids(arena, seen, request->add_member_ids, request->n_add_member_ids);
    for (size_t i = 0; i < request->n_remove_member_ids; i++) {
        if (g_hash_table_contains(seen, request->remove_member_ids[i])) {
            return error_new(arena, REASON_INVALID_ARGUMENT,
                             "remove_member_ids[%zu] is in add_member_ids too", i);
        }
    }
    struct bytes_list removed =
        new_ids(arena, seen, request->remove_member_ids, request->n_remove_member_ids);
    return group_update(boards->redis, arena, bytes_of(request->group_id), added, removed,
                        &response->member_count);
}

static int compare_ids(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

const struct error *get_group(struct rpc_call *call) {
    const Rankfeed__V1__GetGroupRequest *request = call->request;
    Rankfeed__V1__GetGroupResponse *response = call->response;
    const struct boards *boards = call->context;

    struct bytes_list members = {};
    const struct error *error =
        group_members(boards->redis, call->arena, request->group_id, &members);
    response->member_ids = ARENA_NEW(call->arena, char *, members.count);
    for (; response->n_member_ids < members.count; response->n_member_ids++) {
        response->member_ids[response->n_member_ids] =
            message_string(members.items[response->n_member_ids].data);
    }
    qsort(response->member_ids, members.count, sizeof(char *), compare_ids);
    return error;
}

const struct error *delete_group(struct rpc_call *call) {
    const Rankfeed__V1__DeleteGroupRequest *request = call->request;
    const struct boards *boards = call->context;
    return group_delete(boards->redis, call->arena, request->group_id);
}

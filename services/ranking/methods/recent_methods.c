#include "ranking/methods/methods.h"

#include "base/check.h"
#include "base/limits.h"
#include "ranking/boards/boards.h"
#include "ranking/members/recents.h"

static const struct error *name_list(struct rpc_call *call, const char *user_id,
                                     const char *list_id, struct recent_list *list) {
    const struct boards *boards = call->context;
    *list = (struct recent_list){boards->redis, bytes_of(user_id),
                                 bytes_of(*list_id ? list_id : "searches")};
    const struct error *error = check_id(call->arena, "user_id", user_id);
    return error ? error : check_optional_id(call->arena, "list_id", list_id);
}

static struct bytes trim(const char *text) {
    while (*text && g_unichar_isspace(g_utf8_get_char(text))) {
        text = g_utf8_next_char(text);
    }
    const char *end = text + strlen(text);
    while (end > text && g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(end)))) {
        end = g_utf8_prev_char(end);
    }
    return (struct bytes){text, (size_t)(end - text)};
}

static const struct error *read_item(struct arena *arena, const char *given, struct bytes *item) {
    /* Decomposed, a syllable of Hangul takes three times its bytes. */
    struct bytes trimmed = trim(given);
    g_autofree char *normal =
        trimmed.size <= 3 * (size_t)LIMIT_RECENT_ITEM_BYTES
            ? g_utf8_normalize(trimmed.data, (gssize)trimmed.size, G_NORMALIZE_NFC)
            : nullptr;
    if (!normal || !*normal || strlen(normal) > LIMIT_RECENT_ITEM_BYTES) {
        return error_new(arena, REASON_INVALID_ARGUMENT,
                         "item must have from 1 to %d bytes besides white space",
                         LIMIT_RECENT_ITEM_BYTES);
    }
    *item = bytes_copy(arena, bytes_of(normal));
    return nullptr;
}

static Rankfeed__V1__RecentItem **item_messages(struct arena *arena, struct recent_items items) {
    Rankfeed__V1__RecentItem **messages = ARENA_NEW(arena, Rankfeed__V1__RecentItem *, items.count);
    for (size_t i = 0; i < items.count; i++) {
        messages[i] = message_new(arena, &rankfeed__v1__recent_item__descriptor);
        messages[i]->item = message_string(items.at[i].text);
        messages[i]->use_time = message_timestamp(arena, items.at[i].use_ms);
    }
    return messages;
}

const struct error *add_recent(struct rpc_call *call) {
    const Rankfeed__V1__AddRecentRequest *request = call->request;
    Rankfeed__V1__AddRecentResponse *response = call->response;
    if (request->keep < 0 || request->keep > LIMIT_RECENT_ITEMS) {
        return error_new(call->arena, REASON_INVALID_ARGUMENT, "keep must be from 0 to %d",
                         LIMIT_RECENT_ITEMS);
    }
    struct recent_list list;
    struct bytes item = {};
    struct recent_items items = {};
    int64_t ttl_ms = -1;
    const struct error *error = name_list(call, request->user_id, request->list_id, &list);
    error = error ? error : read_item(call->arena, request->item, &item);
    error = error ? error : message_read_duration(call->arena, "ttl", request->ttl, &ttl_ms);
    error =
        error ? error : recents_add(list, call->arena, item, (size_t)request->keep, ttl_ms, &items);
    response->items = item_messages(call->arena, items);
    response->n_items = items.count;
    return error;
}

const struct error *list_recent(struct rpc_call *call) {
    const Rankfeed__V1__ListRecentRequest *request = call->request;
    Rankfeed__V1__ListRecentResponse *response = call->response;

    struct recent_list list;
    struct recent_items items = {};
    const struct error *error = name_list(call, request->user_id, request->list_id, &list);
    error = error ? error : recents_read(list, call->arena, &items);
    response->items = item_messages(call->arena, items);
    response->n_items = items.count;
    return error;
}

const struct error *remove_recent(struct rpc_call *call) {
    const Rankfeed__V1__RemoveRecentRequest *request = call->request;
    Rankfeed__V1__RemoveRecentResponse *response = call->response;

    struct recent_list list;
    struct bytes item = {};
    struct recent_items items = {};
    const struct error *error = name_list(call, request->user_id, request->list_id, &list);
    error = error ? error : read_item(call->arena, request->item, &item);
    error = error ? error : recents_remove(list, call->arena, item);
    error =
        error ? error : error_after_writing(call->arena, recents_read(list, call->arena, &items));
    response->items = item_messages(call->arena, items);
    response->n_items = items.count;
    return error;
}

const struct error *clear_recent(struct rpc_call *call) {
    const Rankfeed__V1__ClearRecentRequest *request = call->request;
    struct recent_list list;
    const struct error *error = name_list(call, request->user_id, request->list_id, &list);
    return error ? error : recents_clear(list, call->arena);
}

/* Imports of follows and posts. Either can be repeated, as the service applies each only once. */
#include "cli/files/import.h"

#include "base/clock.h"
#include "base/limits.h"
#include "cli/text/json.h"

enum { USER, TARGET, FOLLOW_COLUMNS };
enum { AUTHOR, TIME, BODY, BODY_BASE64, ID, POST_COLUMNS };

/* A limit on one user leaves the others' rows to go on. */
static enum code code_of(int32_t code, const char *reason) {
    return strcmp(reason, error_reason_name(REASON_LIMIT_REACHED)) == 0 ? CODE_FAILED_PRECONDITION
                                                                        : (enum code)code;
}

static const struct error *take_follow(void *context, const struct sheet_row *row) {
    struct import *import = context;
    const struct error *error = import_check_id(import, row, USER);
    error = error ? error : import_check_id(import, row, TARGET);
    if (!error && bytes_equal(row->cells[USER], row->cells[TARGET])) {
        return sheet_cell_fault(&import->sheet, row, TARGET, "is the follower too");
    }
    if (!error) {
        upload_add(import->upload, row);
    }
    return error;
}

static const struct error *send_follows(void *context, struct batch batch) {
    struct import *import = context;
    Rankfeed__V1__BatchFollowRequest request = RANKFEED__V1__BATCH_FOLLOW_REQUEST__INIT;
    request.n_follows = batch.count;
    request.follows = ARENA_NEW(batch.arena, Rankfeed__V1__FollowRequest *, batch.count);
    for (size_t i = 0; i < batch.count; i++) {
        request.follows[i] = message_new(batch.arena, &rankfeed__v1__follow_request__descriptor);
        request.follows[i]->user_id = message_string(batch.rows[i].cells[USER].data);
        request.follows[i]->target_id = message_string(batch.rows[i].cells[TARGET].data);
    }
    const Rankfeed__V1__BatchFollowResponse *response = nullptr;
    const struct error *error =
        cli_call(import->invocation->cli, batch.arena, &request.base, &response);
    for (size_t i = 0; !error && i < MIN(response->n_results, batch.count); i++) {
        upload_note(import->upload, &batch.rows[i],
                    code_of(response->results[i]->code, response->results[i]->reason),
                    response->results[i]->message, false);
    }
    return error;
}

static const struct error *import_follows(struct invocation *invocation, json_t **reply) {
    const struct sheet sheet = {
        .columns = {[USER] = {NAMES("user", "user_id", "follower", "follower_id"), "user-column",
                              .required = true},
                    [TARGET] = {NAMES("target", "target_id", "followee", "followee_id"),
                                "target-column", .required = true}},
        .column_count = FOLLOW_COLUMNS,
        .take = take_follow};
    struct import import = {};
    const struct error *error = import_begin(&import, invocation, sheet);
    return import_finish(&import, error ? error : import_read(&import), send_follows, reply);
}

static const char *check_post_time(struct import *, int64_t ms) {
    return ms <= 0                ? "is not after the start of 1970"
           : ms > clock_wall_ms() ? "is in the future"
                                  : nullptr;
}

static const struct error *take_post(void *context, const struct sheet_row *row) {
    struct import *import = context;
    const struct error *error = import_check_id(import, row, AUTHOR);
    if (!error && row->cells[TIME].size > LIMIT_ID_BYTES) {
        return sheet_cell_fault(&import->sheet, row, TIME, "is too long for a time");
    }
    error = error ? error : doubt_take(&import->times, &import->sheet, row, TIME);
    error = error ? error : import_check_bytes(import, row, BODY, LIMIT_POST_BYTES);
    error = error || row->cells[ID].size == 0 ? error : import_check_id(import, row, ID);
    if (!error) {
        upload_add(import->upload, row);
    }
    return error;
}

/* An export that is imported where it came from would otherwise double every post. */
static const struct error *find_own_posts(struct import *import, struct batch batch,
                                          GHashTable *found) {
    Rankfeed__V1__GetPostsRequest request = RANKFEED__V1__GET_POSTS_REQUEST__INIT;
    request.post_ids = ARENA_NEW(batch.arena, char *, LIMIT_FEED_PAGE);
    const struct error *error = nullptr;
    for (size_t i = 0; !error && i < batch.count; i++) {
        request.post_ids[request.n_post_ids] = message_string(batch.rows[i].cells[ID].data);
        request.n_post_ids += batch.rows[i].cells[ID].size > 0;
        if (request.n_post_ids == LIMIT_FEED_PAGE ||
            (request.n_post_ids > 0 && i + 1 == batch.count)) {
            const Rankfeed__V1__GetPostsResponse *response = nullptr;
            error = cli_call(import->invocation->cli, batch.arena, &request.base, &response);
            for (size_t j = 0; !error && j < response->n_posts; j++) {
                g_hash_table_insert(found, response->posts[j]->id, response->posts[j]->author_id);
            }
            request.n_post_ids = 0;
        }
    }
    return error;
}

static const struct error *send_posts(void *context, struct batch batch) {
    struct import *import = context;
    g_autoptr(GHashTable) authors = g_hash_table_new(g_str_hash, g_str_equal);
    const struct error *error = find_own_posts(import, batch, authors);
    Rankfeed__V1__BatchPublishRequest request = RANKFEED__V1__BATCH_PUBLISH_REQUEST__INIT;
    request.posts = ARENA_NEW(batch.arena, Rankfeed__V1__PublishRequest *, batch.count);
    for (const struct sheet_row *row = batch.rows; !error && row < batch.rows + batch.count;
         row++) {
        if (g_strcmp0(g_hash_table_lookup(authors, row->cells[ID].data), row->cells[AUTHOR].data) ==
            0) {
            upload_note(import->upload, row, CODE_OK, nullptr, true);
            continue;
        }
        Rankfeed__V1__PublishRequest *post =
            message_new(batch.arena, &rankfeed__v1__publish_request__descriptor);
        post->author_id = message_string(row->cells[AUTHOR].data);
        post->create_time = message_timestamp(batch.arena, import_time(import, row->cells[TIME]));
        post->body = message_bytes(import_bytes(batch.arena, row, BODY));
        post->request_id = message_string(row->cells[ID].data);
        batch.rows[request.n_posts] = *row;
        request.posts[request.n_posts++] = post;
    }
    const Rankfeed__V1__BatchPublishResponse *response = nullptr;
    error =
        error ? error : cli_call(import->invocation->cli, batch.arena, &request.base, &response);
    for (size_t i = 0; !error && i < MIN(response->n_results, request.n_posts); i++) {
        const Rankfeed__V1__PublishResult *result = response->results[i];
        upload_note(import->upload, &batch.rows[i], code_of(result->code, result->reason),
                    result->message, result->repeated);
    }
    return error;
}

static bool looks_like_post(const struct sheet_row *row) {
    return strpbrk(row->cells[TIME].data, G_CSET_DIGITS);
}

static const struct error *import_posts(struct invocation *invocation, json_t **reply) {
    const struct sheet sheet = {
        .columns = {[AUTHOR] = {NAMES("author", "author_id"), "author-column", .required = true},
                    [TIME] = {NAMES("time", "create_time", "created_at", "date", "timestamp"),
                              "time-column", .required = true},
                    [BODY] = {NAMES("body", "text"), "body-column", .required = true},
                    [BODY_BASE64] = {.names = NAMES("body_base64")},
                    [ID] = {NAMES("id", "post_id"), .flag = "id-column"}},
        .column_count = POST_COLUMNS,
        .take = take_post,
        .looks_like_data = looks_like_post};
    struct import import = {.check_time = check_post_time};
    const struct error *error = import_begin(&import, invocation, sheet);
    error = import_finish(&import, error ? error : import_read(&import), send_posts, reply);
    json_object_set_new(*reply, "time_column", json_string(import.sheet.columns[TIME].found));
    return error;
}

static void show_follows(struct invocation *invocation, json_t *reply, GString *out) {
    import_show(invocation, reply, "follow", out);
}

static void show_posts(struct invocation *invocation, json_t *reply, GString *out) {
    import_show(invocation, reply, "post", out);
}

const struct command import_feed_commands[] = {
    {"import follows", "Add the follows in a file", "import follows follows.csv",
     PARAMETERS(OPERAND("FILE", nullptr),
                COLUMN_FLAG("user-column", "Of followers (default: user)"),
                COLUMN_FLAG("target-column", "Of those followed (default: target)"), ENCODING_FLAG),
     .ask = import_follows, .show = show_follows},
    {"import posts", "Add the old posts in a file",
     "import posts posts.jsonl --time-zone Asia/Seoul",
     PARAMETERS(
         OPERAND("FILE", nullptr), COLUMN_FLAG("author-column", "Of authors (default: author)"),
         COLUMN_FLAG("time-column", "Of times (default: time or date)"),
         COLUMN_FLAG("body-column", "Of texts (default: body or text)"),
         COLUMN_FLAG("id-column", "Of ids, which tell like posts apart (default: id, if any)"),
         TIME_FLAGS, ENCODING_FLAG),
     .ask = import_posts, .show = show_posts},
    {},
};

/* One script stores a post and its delivery job. A pushed post is then left to the job runner. For
 * a pulled one the job is only to announce it, which the call does itself, so it shows at once. */
#include "feed/publishing/publish.h"

#include "base/limits.h"
#include "base/metrics.h"
#include "feed/news/bulletin.h"
#include "feed/publishing/delivery.h"

#include "publish.lua.h"

#include <stdlib.h>

enum {
    POSTS_PER_SCRIPT = 50,
    FIXED_KEYS = 7,
    FIXED_ARGUMENTS = 3,
    MS_SIZE = 6,
};

/* As in publish.lua. */
enum outcome { STORED, REPEATED, TOO_MANY, IN_THE_FUTURE };

/* What is left of one author's drafts. */
struct run {
    struct draft **drafts;
    size_t count;
    struct redis_command *command;
};

struct publishing {
    struct feed *feed;
    struct arena *arena;
    GArray *news; /* For this call to announce. */
};

static struct bytes kind_of(struct arena *arena, const struct draft *draft) {
    if (draft->import_ms == 0) {
        return draft->request_id.size ? BYTES("r") : BYTES("");
    }
    uint64_t hash =
        draft->request_id.size ? bytes_hash(draft->request_id, 0) : bytes_hash(draft->post.body, 1);
    return bytes_join(arena, BYTES_LIST(bytes_of_number(arena, (uint64_t)draft->import_ms, MS_SIZE),
                                        bytes_of_number(arena, hash, sizeof hash)));
}

static struct redis_command *send_run(struct feed *feed, struct arena *arena, struct author author,
                                      struct run run) {
    struct bytes keys[FIXED_KEYS + POSTS_PER_SCRIPT] = {
        author_key(arena, KEY_AUTHOR, author.number),
        author_key(arena, KEY_POSTS, author.number),
        author_key(arena, KEY_TIMELINE, author.number),
        author_key(arena, KEY_NEWEST, author.number),
        author_key(arena, KEY_IMPORTS, author.number),
        user_key(arena, KEY_INBOX, author.id),
        job_keys(arena, &delivery_job, shard_of_author(author.number)).jobs,
    };
    struct bytes arguments[FIXED_ARGUMENTS + 2 * POSTS_PER_SCRIPT] = {
        bytes_join(arena,
                   BYTES_LIST(bytes_of_number(arena, author.number, AUTHOR_SIZE), author.id)),
        bytes_decimal(arena, (uint64_t)feed->fanout_threshold),
        bytes_decimal(arena, LIMIT_REQUEST_ID_SECONDS),
    };
    size_t key_count = FIXED_KEYS;
    size_t argument_count = FIXED_ARGUMENTS;
    for (size_t i = 0; i < MIN(run.count, POSTS_PER_SCRIPT); i++) {
        const struct draft *draft = run.drafts[i];
        arguments[argument_count++] = kind_of(arena, draft);
        arguments[argument_count++] = draft->post.body;
        if (draft->import_ms == 0 && draft->request_id.size > 0) {
            keys[key_count++] =
                bytes_join(arena, BYTES_LIST(author_key(arena, KEY_REQUEST, author.number),
                                             BYTES(":"), draft->request_id));
        }
    }
    return redis_eval(feed->redis, arena, &publish_lua, (struct bytes_list){keys, key_count},
                      (struct bytes_list){arguments, argument_count});
}

static void take_outcome(struct publishing *publishing, struct draft *draft, struct news news,
                         int64_t outcome, uint64_t seats) {
    struct arena *arena = publishing->arena;
    draft->post.ref = news.ref;
    draft->pulled = news.kind == NEWS_PULLED;
    draft->repeated = outcome == REPEATED;
    metric_add(draft->pulled ? METRIC_POSTS_PULLED : METRIC_POSTS_PUSHED, outcome == STORED);
    if (outcome == TOO_MANY) {
        draft->error = error_new(arena, REASON_LIMIT_REACHED,
                                 "author_id already has %d imported posts at this create_time",
                                 LIMIT_IMPORTS_AT_ONE_TIME);
    } else if (outcome == IN_THE_FUTURE) {
        draft->error = error_new(arena, REASON_INVALID_ARGUMENT,
                                 "create_time is in the future; leave it unset to publish now");
    } else if (outcome == STORED && draft->pulled) {
        g_array_append_val(publishing->news, news);
    } else if (outcome == STORED) {
        job_runner_add(publishing->feed->deliveries, delivery_of_post(arena, news, seats));
    }
}

/* If the author has been erased meanwhile, the run is left to be sent again. */
static void take_reply(struct publishing *publishing, struct run *run, struct bytes author_id) {
    const struct reply *reply = nullptr;
    const struct error *error = redis_wait(run->command, &reply);
    size_t count = error || reply->type != REPLY_NIL ? MIN(run->count, POSTS_PER_SCRIPT) : 0;
    for (size_t i = 0; i < count; i++) {
        struct news news;
        run->drafts[i]->error = error;
        if (news_decode(reply_at(reply, 2 + 2 * i)->text, &news)) {
            take_outcome(publishing, run->drafts[i], news, reply_at(reply, 3 + 2 * i)->integer,
                         (uint64_t)reply_at(reply, 0)->integer);
        }
    }
    if (reply_at(reply, 1)->integer == 1) {
        struct news first_post = {NEWS_READER, {.author = user_hash(author_id)}};
        g_array_append_val(publishing->news, first_post);
    }
    run->drafts += count;
    run->count -= count;
}

/* Sends a script for each run, and leaves those that have more. */
static size_t take_round(struct publishing *publishing, struct run *runs, size_t count) {
    struct feed *feed = publishing->feed;
    struct author *authors = ARENA_NEW(publishing->arena, struct author, count);
    for (size_t i = 0; i < count; i++) {
        authors[i].id = bytes_of(runs[i].drafts[0]->post.author_id);
    }
    const struct error *error = redis_await_room(feed->redis, count);
    error = error ? error : authors_resolve(feed->redis, publishing->arena, authors, count, true);
    for (size_t i = 0; i < count; i++) {
        runs[i].command = error ? nullptr : send_run(feed, publishing->arena, authors[i], runs[i]);
        for (size_t j = 0; error && j < runs[i].count; j++) {
            runs[i].drafts[j]->error = error;
        }
    }
    size_t left = 0;
    for (size_t i = 0; !error && i < count; i++) {
        take_reply(publishing, &runs[i], authors[i].id);
        runs[left] = runs[i];
        left += runs[left].count > 0;
    }
    return left;
}

/* If this fails, the posts stand all the same, and stay pending until their jobs are taken over. */
static void announce(struct publishing *publishing) {
    struct redis *redis = publishing->feed->redis;
    struct arena *arena = publishing->arena;
    const struct news *news = (void *)publishing->news->data;
    size_t count = publishing->news->len;
    struct redis_command **commands = ARENA_NEW(arena, struct redis_command *, count);
    size_t sent = 0;
    const struct error *error = bulletin_announce(redis, arena, news, count);
    for (size_t i = 0; !error && i < count; i++) {
        if (news[i].kind == NEWS_PULLED) {
            commands[sent++] =
                job_finish(redis, arena, &delivery_job, delivery_of_post(arena, news[i], 0));
        }
    }
    redis_wait_all(commands, sent);
}

static int compare_drafts(const void *a, const void *b) {
    const struct draft *first = *(struct draft *const *)a;
    const struct draft *second = *(struct draft *const *)b;
    int order = strcmp(first->post.author_id, second->post.author_id);
    return order ? order : (first > second) - (first < second);
}

void publish_all(struct feed *feed, struct arena *arena, struct draft *drafts, size_t count) {
    struct draft **sorted = ARENA_NEW(arena, struct draft *, count);
    size_t valid = 0;
    for (size_t i = 0; i < count; i++) {
        sorted[valid] = &drafts[i];
        valid += !drafts[i].error;
    }
    qsort(sorted, valid, sizeof(struct draft *), compare_drafts);
    struct run *runs = ARENA_NEW(arena, struct run, valid);
    size_t run_count = 0;
    for (size_t i = 0; i < valid; i++) {
        if (i == 0 || strcmp(sorted[i]->post.author_id, sorted[i - 1]->post.author_id) != 0) {
            runs[run_count++].drafts = &sorted[i];
        }
        runs[run_count - 1].count++;
    }
    struct publishing publishing = {feed, arena, arena_array(arena, sizeof(struct news))};
    while (run_count > 0) {
        run_count = take_round(&publishing, runs, run_count);
    }
    announce(&publishing);
}

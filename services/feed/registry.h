/* The authors who have ever published by pull, and whom readers must therefore ask themselves.
 * An author enters before the first such post is stored, and never leaves. */
#pragma once

#include "feed/ref.h"
#include "redis/redis.h"

struct registry;

/* This replica's copy, which is freed with `arena`. */
struct registry *registry_new(struct arena *arena, struct redis *redis);

/* Bringing the copy up to date is two steps, so that the question can travel with others. */
struct registry_question {
    struct redis_command *command;
    size_t known;
    uint64_t epoch;
};

struct registry_question registry_ask(struct registry *registry, struct arena *arena);
const struct error *registry_learn(struct registry *registry, struct arena *arena,
                                   struct registry_question question);

bool registry_has(const struct registry *registry, uint64_t author);

/* Those of `authors` who are in it. */
struct author_set registry_among(const struct registry *registry, struct arena *arena,
                                 struct author_set authors);

const struct error *registry_add(struct registry *registry, struct arena *arena, uint64_t author);

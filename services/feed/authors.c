#include "feed/authors.h"

#include "feed/keys.h"

struct probe {
    struct author *author;
    bool claiming; /* The number was free at the last look. */
    struct redis_command *command;
};

static uint64_t next_in_shard(uint64_t number) {
    uint64_t within = (UINT64_C(1) << 8 * (AUTHOR_SIZE - 1)) - 1;
    return (number & ~within) | ((number + 1) & within);
}

static void send_probe(struct redis *redis, struct arena *arena, struct probe *probe) {
    struct bytes key = author_key(arena, KEY_AUTHOR, probe->author->number);
    probe->command =
        probe->claiming
            ? redis_write(redis, arena, "HSETNX", key, BYTES_LIST(BYTES("id"), probe->author->id))
            : redis_read(redis, arena, "HGET", key, BYTES_LIST(BYTES("id")));
}

/* Returns whether the probe must go on. */
static bool advance(struct probe *probe, const struct reply *reply, bool enrol) {
    struct author *author = probe->author;
    if (probe->claiming) {
        probe->claiming = false;
        author->known = reply->integer == 1;
    } else if (reply->type == REPLY_NIL) {
        probe->claiming = true;
        return enrol;
    } else if (bytes_equal(reply->text, author->id)) {
        author->known = true;
    } else {
        author->number = next_in_shard(author->number);
    }
    return !author->known;
}

const struct error *authors_resolve(struct redis *redis, struct arena *arena,
                                    struct author *authors, size_t count, bool enrol) {
    struct probe *probes = ARENA_NEW(arena, struct probe, count);
    for (size_t i = 0; i < count; i++) {
        authors[i].number = preferred_author(authors[i].id);
        authors[i].known = false;
        probes[i].author = &authors[i];
    }
    const struct error *error = NULL;
    while (!error && count > 0) {
        struct probe *end = probes + count;
        for (struct probe *probe = probes; probe < end; probe++) {
            send_probe(redis, arena, probe);
        }
        count = 0;
        for (struct probe *probe = probes; !error && probe < end; probe++) {
            const struct reply *reply = NULL;
            error = redis_wait(probe->command, &reply);
            if (advance(probe, reply, enrol)) {
                probes[count++] = *probe;
            }
        }
    }
    return error;
}

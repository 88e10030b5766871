#include "ranking/store/bans.h"

#include "ranking/store/score_layout.h"

enum {
    MEMBERS_PER_COMMAND = 1000,
    /* With this many, it pays to ask first whether there is any ban. */
    MANY_MEMBERS = 32,
};

const struct error *bans_set(struct store store, struct arena *arena, struct bytes member,
                             bool banned) {
    struct bytes key = bans_key(store, arena, partition_number(store, member_hash(member)));
    return redis_wait(
        redis_write(store.redis, arena, banned ? "SADD" : "SREM", key, BYTES_LIST(member)),
        nullptr);
}

/* Some members of one partition, and what was asked about them. */
struct inquiry {
    struct bytes key;
    struct live_row **rows;
    struct bytes *members;
    size_t count;
    struct redis_command *command;
};

static void add_inquiries(GArray *inquiries, struct store store, struct arena *arena,
                          struct live_row *rows, size_t count) {
    struct inquiry open[MOST_PARTITIONS] = {};
    size_t room = MIN(count, MEMBERS_PER_COMMAND);
    for (struct live_row *row = rows; row < rows + count; row++) {
        size_t number = partition_number(store, member_hash(row->row.member));
        struct inquiry *inquiry = &open[number];
        if (!row->exists) {
            continue;
        }
        if (inquiry->count == 0) {
            inquiry->key = bans_key(store, arena, number);
            inquiry->rows = arena_alloc(arena, room * sizeof(struct live_row *));
            inquiry->members = arena_alloc(arena, room * sizeof *inquiry->members);
        }
        inquiry->rows[inquiry->count] = row;
        inquiry->members[inquiry->count++] = row->row.member;
        if (inquiry->count == room) {
            g_array_append_val(inquiries, *inquiry);
            inquiry->count = 0;
        }
    }
    for (size_t i = 0; i < MOST_PARTITIONS; i++) {
        g_array_append_vals(inquiries, &open[i], open[i].count > 0);
    }
}

static const struct error *inquire(struct redis *redis, struct arena *arena, struct inquiry *first,
                                   struct inquiry *end) {
    for (struct inquiry *inquiry = first; inquiry < end; inquiry++) {
        if (inquiry->count >= MANY_MEMBERS) {
            inquiry->command = redis_read_shared(redis, arena, "EXISTS", inquiry->key, BYTES_NONE);
        }
    }
    const struct error *error = nullptr;
    for (struct inquiry *inquiry = first; !error && inquiry < end; inquiry++) {
        const struct reply *any = nullptr;
        error = inquiry->command ? redis_wait(inquiry->command, &any) : nullptr;
        struct bytes_list members = {inquiry->members, inquiry->count};
        inquiry->command = any && any->integer == 0
                               ? nullptr
                               : redis_read(redis, arena, "SMISMEMBER", inquiry->key, members);
    }
    for (struct inquiry *inquiry = first; !error && inquiry < end; inquiry++) {
        const struct reply *banned = nullptr;
        error = inquiry->command ? redis_wait(inquiry->command, &banned) : nullptr;
        for (size_t i = 0; banned && i < banned->count; i++) {
            inquiry->rows[i]->hidden |= banned->items[i].integer == 1;
            inquiry->rows[i]->exists = !inquiry->rows[i]->hidden;
        }
    }
    return error;
}

const struct error *bans_apply(const struct store *stores, size_t store_count, struct arena *arena,
                               struct live_row *rows, size_t count) {
    g_autoptr(GArray) inquiries = g_array_new(FALSE, FALSE, sizeof(struct inquiry));
    for (size_t i = 0; i < store_count; i++) {
        add_inquiries(inquiries, stores[i], arena, rows, count);
    }
    struct inquiry *first = (void *)inquiries->data;
    return inquiries->len ? inquire(stores[0].redis, arena, first, first + inquiries->len)
                          : nullptr;
}

const struct error *bans_delete(struct store store, struct arena *arena) {
    struct redis_command *commands[MOST_PARTITIONS];
    for (size_t i = 0; i < MOST_PARTITIONS; i++) {
        commands[i] =
            redis_write(store.redis, arena, "UNLINK", bans_key(store, arena, i), BYTES_NONE);
    }
    return redis_wait_all(commands, MOST_PARTITIONS);
}

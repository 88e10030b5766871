#include "scheduler/roster.h"

#include "base/clock.h"
#include "base/random.h"
#include "loop/fiber.h"

#include "attend.lua.h"
#include "retire.lua.h"

enum {
    POLL_MS = 100,
    LEASE_MS = 3000,
    MARKS_PER_POLL = 1000,
    ID_SIZE = 8,
    MOST_SCHEDULERS = 256,
};

struct roster {
    struct redis *redis;
    uint64_t me;
    int64_t aside_until_ms;

    uint64_t schedulers[MOST_SCHEDULERS];
    size_t scheduler_count;
    uint64_t fingerprint;

    int64_t time_us;
    int64_t unread_us; /* Marks from this time on are yet to be read. */
    int64_t news_us;   /* Earlier ones were set before the agenda was last read from its start. */

    bool poll_again;
    struct latch poked;
};

struct roster *roster_new(struct arena *arena, struct redis *redis) {
    struct roster *roster = ARENA_NEW(arena, struct roster, 1);
    *roster = (struct roster){.redis = redis, .me = random_id(), .news_us = INT64_MAX};
    return roster;
}

bool roster_is_mine(const struct roster *roster, struct subject subject) {
    char name[sizeof(uint64_t)];
    bytes_put_number(name, subject.incarnation + (uint64_t)subject.period, sizeof name);
    uint64_t owner = roster->me;
    uint64_t highest = 0;
    for (size_t i = 0; i < roster->scheduler_count; i++) {
        uint64_t hash = bytes_hash((struct bytes){name, sizeof name}, roster->schedulers[i]);
        if (hash >= highest) {
            highest = hash;
            owner = roster->schedulers[i];
        }
    }
    return owner == roster->me;
}

/* Returns whether they are others than before. */
static bool take_schedulers(struct roster *roster, const struct reply *ids) {
    uint64_t before = roster->fingerprint;
    roster->fingerprint = 0;
    roster->scheduler_count = MIN(ids->count, MOST_SCHEDULERS);
    for (size_t i = 0; i < roster->scheduler_count; i++) {
        roster->schedulers[i] = bytes_get_number(ids->items[i].text.data, ID_SIZE);
        roster->fingerprint += roster->schedulers[i];
    }
    return roster->fingerprint != before;
}

static void take_marks(struct roster *roster, struct arena *arena, const struct reply *marks,
                       struct roster_listener listener) {
    int64_t marked_us = 0;
    for (size_t i = 0; i + 1 < marks->count; i += 2) {
        struct bytes entry = marks->items[i].text;
        struct subject subject;
        marked_us = (int64_t)g_ascii_strtod(marks->items[i + 1].text.data, nullptr);
        int64_t marked_ms = clock_wall_ms() - (roster->time_us - marked_us) / 1000 - POLL_MS;
        if (subject_decode(arena, bytes_after(entry, 1), &subject) &&
            roster_is_mine(roster, subject)) {
            listener.hear(listener.context, subject, (enum mark)entry.data[0],
                          marked_us < roster->news_us ? 0 : marked_ms);
        }
    }
    bool full_page = marks->count == 2 * MARKS_PER_POLL;
    roster->unread_us = full_page ? marked_us : roster->time_us;
    roster->poll_again |= full_page;
}

static struct redis_command *ask(const struct roster *roster, struct arena *arena,
                                 int64_t lease_ms) {
    return redis_eval(roster->redis, arena, &attend_lua,
                      BYTES_LIST(BYTES("{boards}roster"), AGENDA_KEY, ALARMS_KEY),
                      BYTES_LIST(bytes_of_number(arena, roster->me, ID_SIZE),
                                 bytes_decimal(arena, (uint64_t)lease_ms * 1000),
                                 bytes_decimal(arena, (uint64_t)roster->unread_us),
                                 bytes_decimal(arena, MARKS_PER_POLL)));
}

static void poll_agenda(struct roster *roster, struct arena *arena,
                        struct roster_listener listener) {
    bool aside = clock_steady_ms() < roster->aside_until_ms;
    const struct reply *reply = nullptr;
    if (redis_wait(ask(roster, arena, aside ? 0 : LEASE_MS), &reply)) {
        /* It may come back as another Redis, with another agenda. */
        roster->news_us = INT64_MAX;
        return;
    }
    int64_t now_us = reply_at(reply, 0)->integer;
    bool start_over = take_schedulers(roster, reply_at(reply, 1)) || now_us < roster->time_us ||
                      now_us > roster->time_us + LEASE_MS * INT64_C(1000) ||
                      roster->news_us == INT64_MAX;
    roster->time_us = now_us;
    if (start_over) {
        roster->unread_us = 0;
        roster->news_us = now_us;
        roster->poll_again = true;
    } else {
        take_marks(roster, arena, reply_at(reply, 2), listener);
    }
}

void roster_attend(struct roster *roster, struct roster_listener listener) {
    do {
        struct arena *arena = arena_new();
        roster->poll_again = false;
        poll_agenda(roster, arena, listener);
        arena_free(arena);
    } while (roster->poll_again ? !fiber_cancelled() : !latch_wait_for(&roster->poked, POLL_MS));
}

void roster_leave(struct roster *roster) {
    struct arena *arena = arena_new();
    redis_wait(ask(roster, arena, 0), nullptr);
    arena_free(arena);
}

void roster_step_aside(struct roster *roster) {
    roster->aside_until_ms = clock_steady_ms() + LEASE_MS;
}

void roster_poke(struct roster *roster) {
    roster->poll_again = true;
    latch_pulse(&roster->poked);
}

int64_t roster_time_us(const struct roster *roster) {
    return roster->time_us;
}

const struct error *roster_retire(struct roster *roster, struct arena *arena,
                                  struct subject subject, struct retirement retirement,
                                  bool *active) {
    struct bytes alarm = retirement.alarm_ms == NEVER_MS
                             ? BYTES("")
                             : bytes_signed_decimal(arena, retirement.alarm_ms);
    const struct reply *left = nullptr;
    const struct error *error = redis_wait(
        redis_eval(roster->redis, arena, &retire_lua, BYTES_LIST(AGENDA_KEY, ALARMS_KEY),
                   BYTES_LIST(subject_encode(arena, subject),
                              bytes_decimal(arena, (uint64_t)retirement.active_until_us),
                              bytes_decimal(arena, (uint64_t)retirement.urgent_until_us), alarm)),
        &left);
    *active = left->integer == 1;
    return error;
}

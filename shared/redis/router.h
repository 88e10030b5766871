/* The connections, and which of them has each slot. Private to this directory. */
#pragma once

#include "loop/group.h"
#include "redis/scout.h"

struct connection;

struct redis {
    struct arena *arena;
    struct target target;
    struct scout *scout;
    struct group fibers;

    GHashTable *connections;    /* By address. */
    struct connection **owners; /* By slot. Null until it is known. */
    size_t slot_count;
    char *scout_failure;
    struct latch doubted; /* The owners may have changed. */
    uint64_t era;
    uint64_t failovers;

    /* While it is being opened. */
    bool opening;
    struct latch dialled;
    const struct error *refusal;

    GString *wire;            /* The command that is being written. */
    GHashTable *shared_reads; /* Those not yet flushed, by their wire form. */
    size_t backlog;
    struct latch has_room;
};

/* Makes one if there is none. */
struct connection *router_connection(struct redis *redis, const char *address);

void router_set_owner(struct redis *redis, size_t slot, struct connection *owner);

/* Logs a failure to reach Redis, unless it is the same as `*last_cause`, and updates that. */
void router_report(struct redis *redis, const char *address, const struct error *error,
                   char **last_cause);

/* A command, from its sending until it is settled. Private to this directory. */
#pragma once

#include "redis/router.h"

struct redis_command {
    struct redis *redis;
    struct arena *arena;
    struct latch done;
    const struct error *error;
    struct reply reply;
    struct pending *pending; /* Its place in a queue, until it is answered. */
    uint16_t slot;
    bool writes;
    uint8_t scripts_together; /* Inside MULTI and EXEC. */
    const char *early_error;  /* Why one of them was not queued. */

    /* For sending it again. A plain command keeps its wire form only on a Cluster. */
    struct bytes wire_form;
    const struct redis_script *script; /* While the wire form has only its hash. */
    struct detour *detour;
};

/* Sends it to its slot's owner. */
void command_send(struct redis_command *command, struct bytes wire_form);

/* Settles it with the reply that it holds, or sends it again. Returns false if the node that
 * answered takes no more writes. */
bool command_answer(struct redis_command *command, const char *address);

void command_fail(struct redis_command *command, bool was_sent, const char *cause);

/* For when its arena is freed. */
void command_abandon(void *command);

/* Puts the script's source in its wire form. */
void command_spell_out(struct redis_command *command);

void shared_read_release(void *shared_read);

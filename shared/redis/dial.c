#include "redis/dial.h"

#include "loop/loop.h"
#include "redis/talk.h"

#include <event2/util.h>

/* Shutdown cannot interrupt a dial. */
enum { LONGEST_WAIT_MS = 5000 };

/* Of all that Rankfeed stores. A program refuses any other. */
static const char stored_format[] = "1";

struct dialing {
    const struct target *target;
    struct talk talk;
};

static const char *text_of(const struct reply *reply) {
    return reply->text.data ? reply->text.data : "";
}

static void refuse_if(struct talk *talk, bool unfit, const char *predicate) {
    talk_fail_if(talk, unfit, REASON_STORAGE_REFUSED, predicate);
}

/* From INFO, because managed services block CONFIG, and some ROLE. */
static void check_settings(struct talk *talk, const struct target *target) {
    const char *info = text_of(talk_ask(talk, "INFO"));
    refuse_if(talk, g_regex_match_simple("\nredis_version:[0-6]\\.", info, 0, 0),
              "is older than 7.0");
    refuse_if(talk, g_regex_match_simple("\n\\w+_mode:sentinel", info, 0, 0),
              "is a Sentinel; use redis+sentinel://");
    refuse_if(talk, target->deployment != DEPLOYMENT_CLUSTER && strstr(info, "\ncluster_enabled:1"),
              "is a Cluster node; use redis+cluster://");
    refuse_if(talk, strstr(info, "\nmaxmemory_policy:allkeys"),
              "has an allkeys-* maxmemory-policy, which would evict scores and posts; "
              "set noeviction");
    refuse_if(talk, strstr(info, "\nmaxmemory_policy:volatile") && !strstr(info, "\nmaxmemory:0\r"),
              "has a volatile-* maxmemory-policy, which would evict request ids and let retries "
              "apply twice; set noeviction");
    talk_fail_if(talk, strstr(info, "\nrole:slave"), REASON_STORAGE_UNAVAILABLE, "is a replica");
}

static void check_format(struct talk *talk, const char *prefix) {
    const char *format = text_of(talk_ask(talk, "GET %s{rankfeed}format", prefix));
    if (!*format) {
        format = text_of(talk_ask(talk, "SET %s{rankfeed}format %s NX GET", prefix, stored_format));
    }
    refuse_if(talk, *format && strcmp(format, stored_format) != 0,
              "holds Rankfeed data in a format that this version cannot read");
}

static void converse(void *context) {
    const struct target *target = ((struct dialing *)context)->target;
    struct talk *talk = &((struct dialing *)context)->talk;
    talk_open(talk, target, target->login, LONGEST_WAIT_MS);
    if (!target->options.foreign) {
        check_settings(talk, target);
    }
    if (target->database) {
        talk_ask(talk, "SELECT %s", target->database);
    }
    if (!target->options.foreign) {
        check_format(talk, target->key_prefix.data);
    }
}

const struct error *dial(struct arena *arena, const struct target *target, const char *address,
                         struct link **link) {
    struct dialing dialing = {target, {arena, .address = address}};
    loop_offload(converse, &dialing);
    if (dialing.talk.error) {
        g_clear_pointer(&dialing.talk.link, link_close);
        return dialing.talk.error;
    }
    *link = dialing.talk.link;
    evutil_make_socket_nonblocking((*link)->socket);
    return nullptr;
}

#include "feed/chores.h"

#include "feed/keys.h"

enum { CHORES_AT_ONCE = 32 };

const struct job_kind chore_job = {"chores", FEED_SHARDS, shard_tag,
                                   .steps_at_once = CHORES_AT_ONCE, .redone_after_failover = true};

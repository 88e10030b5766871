#!lua flags=allow-oom
-- KEYS: the posts, the chores, the timeline, its newest stamps. See keys.h.
-- ARGV: the stamp, the chore that announces it.
-- Returns the post as it was stored, or nil.
--#include "shared/redis/clock.lua"
--#include "shared/job/job.lua"
--#include "services/feed/posts/newest.lua"

local stored = redis.call('HGET', KEYS[1], ARGV[1])
if stored then
  local was_last = redis.call('ZCARD', KEYS[3]) == 1
  redis.call('HDEL', KEYS[1], ARGV[1])
  redis.call('ZREM', KEYS[3], ARGV[1])
  if was_last then
    redis.call('UNLINK', KEYS[4])
  else
    newest.rebuild(KEYS[4], KEYS[3])
  end
  job.add(KEYS[2], ARGV[2], now_us())
end
return stored

#!lua
-- KEYS: the posts, the chores. See keys.h.
-- ARGV: the stamp, the chore that announces it, the new body.
-- Returns the post as it is now stored, or nil.
--#include "shared/redis/clock.lua"
--#include "shared/job/job.lua"

local stored = redis.call('HGET', KEYS[1], ARGV[1])
if stored then
  local now, _, author = now_us(), struct.unpack('>I6s', stored)
  stored = struct.pack('>I6s', math.floor(now / 1000), author) .. ARGV[3]
  redis.call('HSET', KEYS[1], ARGV[1], stored)
  job.add(KEYS[2], ARGV[2], now)
end
return stored

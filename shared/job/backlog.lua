#!lua flags=no-writes
-- KEYS: the jobs.
-- Returns how many there are, and the oldest one's age in milliseconds.
--#include "shared/redis/clock.lua"

local oldest = redis.call('ZRANGE', KEYS[1], 0, 0, 'WITHSCORES')
if #oldest == 0 then
  return { 0, 0 }
end
return { redis.call('ZCARD', KEYS[1]), math.ceil((now_us() - oldest[2]) / 1000) }

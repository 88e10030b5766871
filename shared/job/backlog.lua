#!lua flags=no-writes
-- KEYS: the jobs.
-- Returns how many there are, the time, and when the oldest was recorded, or the time again.
--#include "shared/redis/clock.lua"

local now, oldest = now_us(), redis.call('ZRANGE', KEYS[1], 0, 0, 'WITHSCORES')
return { #oldest > 0 and redis.call('ZCARD', KEYS[1]) or 0, now, tonumber(oldest[2]) or now }

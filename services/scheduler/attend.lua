#!lua flags=allow-oom
-- Keeps a scheduler on the roster, and reads the agenda. See roster.h and agenda.h.
--
-- KEYS: the roster, the agenda, the alarms.
-- ARGV: the scheduler, its lease in microseconds (0 takes it off), the earliest mark to read, the
--       most marks to read.
-- Returns the time, the schedulers, and the marks each with its time.
--#include "shared/redis/clock.lua"

local now, lease = now_us(), tonumber(ARGV[2])
-- A lease that ends too late was given by another clock, before a failover.
local lease_end = tonumber(redis.call('ZSCORE', KEYS[1], ARGV[1]) or 0)
if lease == 0 then
  redis.call('ZREM', KEYS[1], ARGV[1])
elseif lease_end < now + lease * 2 / 3 or lease_end > now + lease then
  redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
  redis.call('ZREMRANGEBYSCORE', KEYS[1], now + lease + 1, '+inf')
  redis.call('ZADD', KEYS[1], now + lease, ARGV[1])
end
local ringing = redis.call('ZRANGE', KEYS[3], '-inf', now / 1000, 'BYSCORE', 'LIMIT', 0, 200)
for _, subject in ipairs(ringing) do
  redis.call('ZADD', KEYS[2], now, 'u' .. subject)
  redis.call('ZREM', KEYS[3], subject)
end
return {
  now,
  redis.call('ZRANGE', KEYS[1], now, '+inf', 'BYSCORE'),
  redis.call('ZRANGE', KEYS[2], ARGV[3], '+inf', 'BYSCORE', 'LIMIT', 0, ARGV[4], 'WITHSCORES'),
}

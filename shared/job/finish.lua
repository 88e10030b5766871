#!lua flags=allow-oom
-- KEYS: the jobs, the leases, those that are done.
-- ARGV: the job, milliseconds to remember it.
--#include "shared/redis/clock.lua"
--#include "shared/job/job.lua"

redis.call('ZREM', KEYS[1], ARGV[1])
redis.call('HDEL', KEYS[2], ARGV[1])
if ARGV[2] ~= '0' then
  job.remember(KEYS[3], ARGV[1], now_us(), ARGV[2])
end

#!lua flags=allow-oom
-- Saves a job's progress and renews its lease, or finishes it.
--
-- KEYS: the jobs, the leases.
-- ARGV: the job, its cursor (zero: finished).
-- Returns 1 if there is more to do.
--#include "shared/redis/clock.lua"
--#include "shared/job/job.lua"

if ARGV[2] == '\0\0\0\0\0\0\0\0' or not redis.call('ZSCORE', KEYS[1], ARGV[1]) then
  job.remove(KEYS[1], KEYS[2], ARGV[1])
  return 0
end
job.hold(KEYS[2], ARGV[1], now_us(), ARGV[2])
return 1

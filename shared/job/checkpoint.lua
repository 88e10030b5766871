#!lua flags=allow-oom
-- Saves a job's progress and renews its lease, or finishes it.
--
-- KEYS: the jobs, the leases.
-- ARGV: the job, its cursor, the holder, 1 if it is finished.
-- Returns 1 if there is more for this holder to do.
--#include "shared/redis/clock.lua"
--#include "shared/job/job.lua"

local id, cursor, holder = ARGV[1], ARGV[2], ARGV[3]
if ARGV[4] == '1' or not redis.call('ZSCORE', KEYS[1], id) then
  job.remove(KEYS[1], KEYS[2], id)
  return 0
end
local lease = redis.call('HGET', KEYS[2], id)
if lease and lease:sub(-#holder) ~= holder then
  return 0
end
job.hold(KEYS[2], id, now_us(), cursor, holder)
return 1

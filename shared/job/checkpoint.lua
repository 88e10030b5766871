#!lua flags=allow-oom
-- Saves a job's progress and renews its lease.
--
-- KEYS: the jobs, the leases.
-- ARGV: the job, its cursor, the holder.
-- Returns 0 if it is finished, or has another holder.
--#include "shared/redis/clock.lua"
--#include "shared/job/job.lua"

local id, cursor, holder = ARGV[1], ARGV[2], ARGV[3]
local lease = redis.call('HGET', KEYS[2], id)
if not redis.call('ZSCORE', KEYS[1], id) or (lease and lease:sub(-#holder) ~= holder) then
  return 0
end
job.hold(KEYS[2], id, now_us(), cursor, holder)
return 1

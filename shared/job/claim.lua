#!lua flags=allow-oom
-- Looks at some jobs, oldest first, and takes over those whose lease has run out.
--
-- KEYS: the jobs, the leases.
-- ARGV: the positions of the first and the last to look at, the new holder.
-- Returns how many it looked at, then the id and the cursor of each that it took.
--#include "shared/redis/clock.lua"
--#include "shared/job/job.lua"

local jobs = redis.call('ZRANGE', KEYS[1], ARGV[1], ARGV[2], 'WITHSCORES')
local now, results = #jobs > 0 and now_us(), { #jobs / 2 }
for i = 1, #jobs, 2 do
  local id, lease_end, cursor = jobs[i], jobs[i + 1] + job.LEASE_US, '\0\0\0\0\0\0\0\0'
  local lease = redis.call('HGET', KEYS[2], id)
  if lease then
    lease_end, cursor = struct.unpack('>I8c8', lease)
  end
  if lease_end <= now then
    job.hold(KEYS[2], id, now, cursor, ARGV[3])
    results[#results + 1] = { id, cursor }
  end
end
return results

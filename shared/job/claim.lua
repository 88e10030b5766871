#!lua flags=allow-oom
-- Takes over those of the oldest jobs whose lease has run out.
--
-- KEYS: the jobs, the leases.
-- ARGV: how many to look at.
-- Returns each one's id and cursor.
--#include "shared/redis/clock.lua"
--#include "shared/job/job.lua"

local oldest, claimed = redis.call('ZRANGE', KEYS[1], 0, ARGV[1] - 1, 'WITHSCORES'), {}
local now = #oldest > 0 and now_us()
for i = 1, #oldest, 2 do
  local id, lease_end, cursor = oldest[i], oldest[i + 1] + job.LEASE_US, '\0\0\0\0\0\0\0\0'
  local lease = redis.call('HGET', KEYS[2], id)
  if lease then
    lease_end, cursor = struct.unpack('>I8c8', lease)
  end
  if lease_end <= now then
    job.hold(KEYS[2], id, now, cursor)
    claimed[#claimed + 1] = { id, cursor }
  end
end
return claimed

#!lua flags=allow-oom
-- Records some finished jobs again, and takes some unfinished ones back to their start. They are
-- claimed once a lease has run out, and by then every replica that saw the failover has been here.
--
-- KEYS: the jobs, the leases, those that are done.
-- ARGV: a cursor of the leases.
-- Returns the next cursor, and 1 if there may be more that are done.
local AT_ONCE, NOTHING = 500, '\0\0\0\0\0\0\0\0'
--#include "shared/redis/clock.lua"
--#include "shared/job/job.lua"

local now, done = now_us(), redis.call('ZPOPMIN', KEYS[3], AT_ONCE)
for i = 1, #done, 2 do
  job.add(KEYS[1], done[i], now)
end
local cursor, leases = unpack(redis.call('HSCAN', KEYS[2], ARGV[1], 'COUNT', AT_ONCE))
for i = 1, #leases, 2 do
  job.hold(KEYS[2], leases[i], now, NOTHING, NOTHING)
end
return { cursor, #done == 2 * AT_ONCE and 1 or 0 }

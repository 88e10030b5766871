#!lua flags=allow-oom
-- Records some finished jobs again. They are claimed once their first lease has run out, and by
-- then every replica that saw the failover has been here.
--
-- KEYS: the jobs, those that are done.
-- Returns 1 if there may be more.
local AT_ONCE = 500
--#include "shared/redis/clock.lua"
--#include "shared/job/job.lua"

local now, done = now_us(), redis.call('ZPOPMIN', KEYS[2], AT_ONCE)
for i = 1, #done, 2 do
  job.add(KEYS[1], done[i], now)
end
return #done == 2 * AT_ONCE and 1 or 0

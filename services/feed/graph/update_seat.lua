#!lua flags=allow-oom
-- Takes or gives up seats in one page. See seats.h.
--
-- KEYS: the page, the seats that have been left, the chores that are done.
-- ARGV: the edges, then milliseconds to remember them, in case their users' side is lost.
-- Returns for each the page's tally. Its revision rises with every change of its size.
local SEATS_PER_PAGE = 500 -- As in seats.h.
--#include "shared/redis/clock.lua"
--#include "shared/job/job.lua"
--#include "services/feed/graph/edge.lua"

local left, window_ms = redis.call('BITCOUNT', KEYS[2]), ARGV[#ARGV]
for i = 1, #ARGV - 1 do
  local _, place, user = edge.read(ARGV[i])
  local seat = (edge.seat(place) - 1) % SEATS_PER_PAGE
  local field = struct.pack('>I2', seat) .. user
  if ARGV[i]:sub(1, 1) == '-' then
    left = left + 1 - redis.call('SETBIT', KEYS[2], seat, 1)
    redis.call('HDEL', KEYS[1], field)
  elseif left == 0 or redis.call('GETBIT', KEYS[2], seat) == 0 then
    redis.call('HSET', KEYS[1], field, '')
  end
  if window_ms ~= '0' then
    job.remember(KEYS[3], ARGV[i], now_us(), window_ms)
  end
end

local size, results = redis.call('HLEN', KEYS[1]), {}
for i = 1, #ARGV - 1 do
  results[i] = (size + 2 * left) * 65536 + size
end
return results

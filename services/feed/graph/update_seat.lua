#!lua flags=allow-oom
-- Takes or gives up seats in one page. See seats.h.
--
-- KEYS: the page, the seats that have been left, the chores that are done.
-- ARGV: the edges, then milliseconds to remember them, in case their users' side is lost.
-- Returns for each whether its seat is left:1, and the page's tally:4. Its revision rises with
-- every change of its size.
local SEATS_PER_PAGE = from_c('services/feed/graph/seats.h', 'SEATS_PER_PAGE')
--#include "shared/redis/clock.lua"
--#include "shared/job/job.lua"
--#include "services/feed/graph/edge.lua"

local left, size = redis.call('BITCOUNT', KEYS[2]), redis.call('HLEN', KEYS[1])
local results, window_ms = {}, ARGV[#ARGV]
for i = 1, #ARGV - 1 do
  local _, place, user = edge.read(ARGV[i])
  local seat = (edge.seat(place) - 1) % SEATS_PER_PAGE
  local field = struct.pack('>I2', seat) .. user
  results[i] = 0
  if ARGV[i]:sub(1, 1) == '-' then
    local was_left = redis.call('SETBIT', KEYS[2], seat, 1)
    local removed = redis.call('HDEL', KEYS[1], field)
    -- The second to leave a shared seat takes a bit past the seats, so that the revision rises.
    if was_left == 1 and removed == 1 then
      was_left = redis.call('SETBIT', KEYS[2], SEATS_PER_PAGE + seat, 1)
    end
    left, size = left + 1 - was_left, size - removed
  elseif left == 0 or redis.call('GETBIT', KEYS[2], seat) == 0 then
    size = size + redis.call('HSET', KEYS[1], field, '')
  else
    results[i] = 1 - redis.call('HEXISTS', KEYS[1], field)
  end
  if window_ms ~= '0' then
    job.remember(KEYS[3], ARGV[i], now_us(), window_ms)
  end
end

for i = 1, #results do
  results[i] = (results[i] * 65536 + size + 2 * left) * 65536 + size
end
return results

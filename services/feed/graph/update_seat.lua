#!lua flags=allow-oom
-- Takes or gives up seats in one page. See seats.h.
--
-- KEYS: the page, the seats that have been left.
-- ARGV: the edges.
-- Returns for each the page's tally. Its revision rises with every change of its size.
local SEATS_PER_PAGE = 500 -- As in seats.h.
--#include "services/feed/graph/edge.lua"

local left = redis.call('BITCOUNT', KEYS[2])
for i = 1, #ARGV do
  local _, place, user = edge.read(ARGV[i])
  local seat = (edge.seat(place) - 1) % SEATS_PER_PAGE
  local field = struct.pack('>I2', seat) .. user
  if ARGV[i]:sub(1, 1) == '-' then
    left = left + 1 - redis.call('SETBIT', KEYS[2], seat, 1)
    redis.call('HDEL', KEYS[1], field)
  elseif left == 0 or redis.call('GETBIT', KEYS[2], seat) == 0 then
    redis.call('HSET', KEYS[1], field, '')
  end
end

local size, results = redis.call('HLEN', KEYS[1]), {}
for i = 1, #ARGV do
  results[i] = (size + 2 * left) * 65536 + size
end
return results

#!lua flags=allow-oom
-- Counts an author's followers from their pages, and checks that new edges may still be made.
--
-- KEYS: the author, whom the author blocks, the tallies. See seats.h.
-- ARGV: for each edge its page:4, that page's tally:4, and the edge.
--#include "services/feed/graph/edge.lua"

local exists, blocks = redis.call('EXISTS', KEYS[1]) == 1, redis.call('EXISTS', KEYS[2]) == 1
local results, counted, last_seats = {}, nil, {}

local function count(page, revision, size)
  local old = redis.call('HGET', KEYS[3], page) or '\0\0\0\0'
  local old_revision, old_size = struct.unpack('>I2I2', old)
  if revision > old_revision then
    redis.call('HSET', KEYS[3], page, struct.pack('>I2I2', revision, size))
    redis.call('HINCRBY', KEYS[1], 'followers', size - old_size)
  end
end

for i = 1, #ARGV do
  local relation, place, user = edge.read(ARGV[i]:sub(9))
  last_seats[relation] = math.max(last_seats[relation] or 0, edge.seat(place))
  local follows = exists and relation == edge.FOLLOW
  if follows and counted ~= ARGV[i]:sub(1, 8) then
    counted = ARGV[i]:sub(1, 8)
    count(struct.unpack('>I4I2I2', counted))
  end
  local blocked = follows and blocks and redis.call('HEXISTS', KEYS[2], user) == 1
  results[i] = not exists and edge.GONE or blocked and edge.BLOCKED or 0
end
-- A failover may have forgotten that they were given out.
for relation, seat in pairs(exists and last_seats or {}) do
  if tonumber(redis.call('HGET', KEYS[1], 'seats' .. relation) or 0) < seat then
    redis.call('HSET', KEYS[1], 'seats' .. relation, seat)
  end
end
return results

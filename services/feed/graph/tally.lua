#!lua flags=allow-oom
-- Counts an author's followers from their pages, and checks that new edges may still be made.
--
-- KEYS: the author, whom the author blocks, the tallies (see seats.h), the chores that are done.
-- ARGV: for each edge its page:4, what update_seat.lua gave:5, and the edge; then milliseconds to
--       remember them.
--#include "shared/redis/clock.lua"
--#include "shared/job/job.lua"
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

for i = 1, #ARGV - 1 do
  local page, is_left, revision, size, edge_at = struct.unpack('>I4BI2I2', ARGV[i])
  local relation, place, user = edge.read(ARGV[i]:sub(edge_at))
  local follows = exists and relation == edge.FOLLOW
  if follows and counted ~= ARGV[i]:sub(1, edge_at - 1) then
    counted = ARGV[i]:sub(1, edge_at - 1)
    count(page, revision, size)
  end
  if ARGV[#ARGV] ~= '0' then
    job.remember(KEYS[4], ARGV[i]:sub(edge_at), now_us(), ARGV[#ARGV])
  end
  last_seats[relation] = math.max(last_seats[relation] or 0, edge.seat(place))
  local blocked = follows and blocks and redis.call('HEXISTS', KEYS[2], user) == 1
  results[i] = not exists and edge.GONE or blocked and edge.BLOCKED or is_left * edge.LEFT
end

-- A failover may have forgotten that they were given out.
for relation, seat in pairs(exists and last_seats or {}) do
  if tonumber(redis.call('HGET', KEYS[1], 'seats' .. relation) or 0) < seat then
    redis.call('HSET', KEYS[1], 'seats' .. relation, seat)
  end
end
return results

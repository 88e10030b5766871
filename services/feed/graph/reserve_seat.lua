#!lua
-- Gives each edge the target's next seat. See seats.h.
--
-- KEYS: the author, whom the author blocks.
-- ARGV: the edges.
--#include "services/feed/graph/edge.lua"

local exists, blocks = redis.call('EXISTS', KEYS[1]) == 1, redis.call('EXISTS', KEYS[2]) == 1
local results = {}
for i = 1, #ARGV do
  local relation, _, user = edge.read(ARGV[i])
  if not exists then
    results[i] = edge.GONE
  elseif blocks and relation == edge.FOLLOW and redis.call('HEXISTS', KEYS[2], user) == 1 then
    results[i] = edge.BLOCKED
  else
    results[i] = redis.call('HINCRBY', KEYS[1], 'seats' .. relation, 1)
  end
end
return results

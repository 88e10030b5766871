#!lua
-- Stores edges that do not count yet, each with the chore that finishes it. See relations.c.
--
-- KEYS: the user's edges, the chores, whom the user blocks.
-- ARGV: the edges.
-- Returns for each the stored edge, which may be an earlier one, or a refusal.
local MOST_FOLLOWED = from_c('shared/base/limits.h', 'LIMIT_FOLLOWING')
local MOST_SHUNNED = from_c('shared/base/limits.h', 'LIMIT_SHUNNED')
--#include "shared/redis/clock.lua"
--#include "shared/job/job.lua"
--#include "services/feed/graph/edge.lua"

local now, blocks, count = now_us(), redis.call('EXISTS', KEYS[3]) == 1, redis.call('HLEN', KEYS[1])

local function begin(relation, place, user, target)
  local stored = redis.call('HGET', KEYS[1], target)
  if relation == edge.FOLLOW and blocks and redis.call('HEXISTS', KEYS[3], target) == 1 then
    return edge.BLOCKED
  elseif stored then
    return stored:sub(1, 6) == place:sub(1, 6) and stored or edge.CHANGING
  elseif count >= (relation == edge.FOLLOW and MOST_FOLLOWED or MOST_SHUNNED) then
    return edge.TOO_MANY
  end
  count = count + redis.call('HSET', KEYS[1], target, place .. '\0')
  job.add(KEYS[2], edge.chore('+', relation, place, user, target), now)
  return place .. '\0'
end

local results = {}
for i = 1, #ARGV do
  results[i] = begin(edge.read(ARGV[i]))
end
return results

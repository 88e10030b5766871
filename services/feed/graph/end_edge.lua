#!lua flags=allow-oom
-- Ends edges, each with the chore that gives up its seat. See relations.c.
--
-- KEYS: the user's edges, the chores, the user's inbox.
-- ARGV: the edges. One with a seat is ended only if it is still that one.
-- Returns for each the edge that was stored, or 0.
--#include "shared/redis/clock.lua"
--#include "shared/job/job.lua"
--#include "services/feed/note.lua"
--#include "services/feed/graph/edge.lua"

local now, results = now_us(), {}
for i = 1, #ARGV do
  local relation, place, user, target = edge.read(ARGV[i])
  local stored = redis.call('HGET', KEYS[1], target)
  results[i] = 0
  if stored and (edge.seat(place) == 0 or stored:sub(1, -2) == place) then
    redis.call('HDEL', KEYS[1], target)
    add_to_inbox(KEYS[3], stored:sub(1, 6))
    job.add(KEYS[2], edge.chore('-', relation, stored:sub(1, -2), user, target), now)
    results[i] = stored
  end
end
return results

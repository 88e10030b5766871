#!lua flags=allow-oom
-- Makes edges count, unless they have ended meanwhile. See relations.c.
--
-- KEYS: the user's edges, the chores, the user's inbox.
-- ARGV: the edges.
--#include "services/feed/note.lua"
--#include "services/feed/graph/edge.lua"

for i = 1, #ARGV do
  local _, place, _, target = edge.read(ARGV[i])
  if (redis.call('HGET', KEYS[1], target) or ''):sub(1, -2) == place then
    redis.call('HSET', KEYS[1], target, place .. '\1')
    add_to_inbox(KEYS[3], place:sub(1, 6))
  end
end
return {}

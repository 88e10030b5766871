#!lua
-- KEYS: the definitions, the sorted ids.
-- ARGV: the id, its definition, the most boards there may be.
-- Returns the definition that the id has now, or nil if there is no room for it.
local existing = redis.call('HGET', KEYS[1], ARGV[1])
if existing or redis.call('HLEN', KEYS[1]) >= tonumber(ARGV[3]) then
  return existing
end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
redis.call('ZADD', KEYS[2], 0, ARGV[1])
return ARGV[2]

#!lua flags=allow-oom
-- KEYS: the periods, the notes, the finals. See registry.h.
-- ARGV: the label of a period that has been purged.
if redis.call('ZREM', KEYS[1], ARGV[1]) == 1 then
  local purged = redis.call('HGET', KEYS[2], 'purged')
  if not purged or tonumber(purged) < tonumber(ARGV[1]) then
    redis.call('HSET', KEYS[2], 'purged', ARGV[1])
  end
end
redis.call('HDEL', KEYS[3], ARGV[1])

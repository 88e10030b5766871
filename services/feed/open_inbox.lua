#!lua flags=allow-oom
-- Makes sure that a reader has an inbox, so that deliveries land in it from now on.
--
-- KEYS: the user, following, the inbox.
-- ARGV: a generation, an empty state, milliseconds to keep it, 1 to replace any that is there.
-- Returns the inbox, following, and the user's own author number. For a user with nothing to read
-- it returns nil, and stores nothing.
local own, following = redis.call('HGET', KEYS[1], 'author'), redis.call('HGETALL', KEYS[2])
local nothing_to_read = not own and #following == 0
if nothing_to_read or ARGV[4] == '1' then
  redis.call('UNLINK', KEYS[3])
end
if nothing_to_read then
  return false
end
if redis.call('EXISTS', KEYS[3]) == 0 then
  redis.call('RPUSH', KEYS[3], ARGV[1], ARGV[2])
  redis.call('PEXPIRE', KEYS[3], ARGV[3])
end
return { redis.call('LRANGE', KEYS[3], 0, -1), following, own }

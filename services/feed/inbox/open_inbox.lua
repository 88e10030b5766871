#!lua flags=allow-oom
-- Makes sure that a reader has an inbox, so that deliveries land in it from now on.
--
-- KEYS: the user, whom the user follows, the inbox.
-- ARGV: a generation, an empty state, milliseconds to keep it, 1 to replace any that is there.
-- Returns the inbox. For a user with nothing to read it is empty, and nothing is stored.
local nothing_to_read = redis.call('EXISTS', KEYS[1], KEYS[2]) == 0
if nothing_to_read or ARGV[4] == '1' then
  redis.call('UNLINK', KEYS[3])
end
if not nothing_to_read and redis.call('EXISTS', KEYS[3]) == 0 then
  redis.call('RPUSH', KEYS[3], ARGV[1], ARGV[2])
  redis.call('PEXPIRE', KEYS[3], ARGV[3])
end
return redis.call('LRANGE', KEYS[3], 0, -1)

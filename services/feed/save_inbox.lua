#!lua flags=allow-oom
-- Replaces an inbox's state and the elements folded into it, and keeps those appended since.
-- It does nothing if someone else has compacted the inbox, or it is gone.
--
-- KEYS: the inbox.
-- ARGV: the generation read, how many elements were folded in, the new state, and perhaps
--       milliseconds to keep it.
local state = redis.call('LINDEX', KEYS[1], 0)
if state and state:sub(1, #ARGV[1]) == ARGV[1] and redis.call('LLEN', KEYS[1]) > tonumber(ARGV[2]) then
  redis.call('LTRIM', KEYS[1], ARGV[2], -1)
  redis.call('LSET', KEYS[1], 0, ARGV[3])
  if ARGV[4] then
    redis.call('PEXPIRE', KEYS[1], ARGV[4])
  end
end

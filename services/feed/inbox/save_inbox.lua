#!lua flags=allow-oom
-- Replaces an inbox's state and the elements folded into it, and keeps those appended since.
-- It does nothing if someone else has compacted the inbox, or it is gone.
--
-- KEYS: the inbox.
-- ARGV: the generation read, how many elements were folded in, a new generation, the new state,
--       and perhaps milliseconds to keep it.
local inbox, folded = KEYS[1], tonumber(ARGV[2])
if redis.call('LINDEX', inbox, 0) == ARGV[1] and redis.call('LLEN', inbox) >= 2 + folded then
  redis.call('LTRIM', inbox, folded, -1)
  redis.call('LSET', inbox, 0, ARGV[3])
  redis.call('LSET', inbox, 1, ARGV[4])
  if ARGV[5] then
    redis.call('PEXPIRE', inbox, ARGV[5])
  end
end

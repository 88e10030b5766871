#!lua flags=allow-oom
-- Removes a subject's marks, unless they have been renewed, and sets its alarm. See agenda.h.
--
-- KEYS: the agenda, the alarms.
-- ARGV: the subject, the latest times at which to remove its active and its urgent mark, the time
--       of its alarm or nothing.
-- Returns 1 if the active one is left.
local function retire(entry, latest)
  local marked = redis.call('ZSCORE', KEYS[1], entry)
  if marked and tonumber(marked) <= tonumber(latest) then
    redis.call('ZREM', KEYS[1], entry)
    return 0
  end
  return marked and 1 or 0
end

if ARGV[4] == '' then
  redis.call('ZREM', KEYS[2], ARGV[1])
else
  redis.call('ZADD', KEYS[2], ARGV[4], ARGV[1])
end
retire('u' .. ARGV[1], ARGV[3])
return retire('a' .. ARGV[1], ARGV[2])

#!lua flags=allow-oom
-- Removes a board's marks, unless they have been renewed. See agenda.h.
--
-- KEYS: the agenda.
-- ARGV: the active entry, the latest time at which to remove it, and the same of the urgent one.
-- Returns 1 if the active one is left.
local function retire(entry, latest)
  local marked = redis.call('ZSCORE', KEYS[1], entry)
  if marked and tonumber(marked) <= tonumber(latest) then
    redis.call('ZREM', KEYS[1], entry)
    return 0
  end
  return marked and 1 or 0
end

retire(ARGV[3], ARGV[4])
return retire(ARGV[1], ARGV[2])

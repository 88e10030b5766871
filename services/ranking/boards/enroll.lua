#!lua flags=allow-oom
-- Puts a period on its board's list, and on the agenda. See registry.h.
--
-- KEYS: the definitions, the periods, the notes, the agenda.
-- ARGV: the board's id, how its record begins, the label, the kind of enrollment, the subject.
-- Returns 0 if the board has been deleted, or the period purged.
--#include "shared/redis/clock.lua"

local label, enrollment = ARGV[3], ARGV[4]
if (redis.call('HGET', KEYS[1], ARGV[1]) or ''):sub(1, #ARGV[2]) ~= ARGV[2] then
  return 0
end
if not redis.call('ZSCORE', KEYS[2], label) then
  local purged = redis.call('HGET', KEYS[3], 'purged')
  if purged and tonumber(label) <= tonumber(purged) then
    return 0
  elseif enrollment == 'n' then
    return 1
  end
  redis.call('ZADD', KEYS[2], label, label)
elseif enrollment == 'q' or enrollment == 'n' then
  return 1
end
redis.call('ZADD', KEYS[4], now_us(), 'a' .. ARGV[5])
if enrollment == 'u' then
  redis.call('ZADD', KEYS[4], now_us(), 'u' .. ARGV[5])
end
return 1

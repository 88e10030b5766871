#!lua flags=allow-oom
-- Changes several definitions at once. See catalog.h.
--
-- KEYS: the definitions, the ids, the deleted, the agenda.
-- ARGV: the most boards there may be, the first board's incarnation and its entry for the agenda,
--       then for each board its id and its records before and after.
-- Returns 1, or 0 if a record is no longer as it was, or -1 if there is no room.
--#include "shared/redis/clock.lua"

for i = 4, #ARGV, 3 do
  if (redis.call('HGET', KEYS[1], ARGV[i]) or '') ~= ARGV[i + 1] then
    return 0
  end
end
if ARGV[5] == '' and redis.call('HLEN', KEYS[1]) >= tonumber(ARGV[1]) then
  return -1
end
for i = 4, #ARGV, 3 do
  if ARGV[i + 2] == '' and ARGV[i + 1] ~= '' then
    redis.call('HDEL', KEYS[1], ARGV[i])
    redis.call('ZREM', KEYS[2], ARGV[i])
    redis.call('SADD', KEYS[3], ARGV[2])
  elseif ARGV[i + 2] ~= ARGV[i + 1] then
    redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 2])
    redis.call('ZADD', KEYS[2], 0, ARGV[i])
  end
end
redis.call('ZADD', KEYS[4], now_us(), ARGV[3])
return 1

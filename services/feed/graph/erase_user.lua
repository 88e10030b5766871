#!lua flags=allow-oom
-- Begins an erasure. See erasure.h.
--
-- KEYS: the user, the note that it is being erased, the chores, its part of the roll, then four
--       keys that are set aside, each followed by its new name, and then those that are deleted.
-- ARGV: the author number, or else an unused one, 1 if there is one, the chore, the id.
-- Returns 0 if the user's number is not that, or an earlier erasure has yet to make it unseen.
local FIRST_SET_ASIDE, FIRST_DELETED = 5, 13
--#include "shared/redis/clock.lua"
--#include "shared/job/job.lua"

if redis.call('GET', KEYS[1]) ~= (ARGV[2] == '1' and ARGV[1])
  or redis.call('EXISTS', KEYS[2]) == 1 then
  return 0
end
for i = FIRST_SET_ASIDE, FIRST_DELETED - 1, 2 do
  if redis.call('EXISTS', KEYS[i]) == 1 then
    redis.call('RENAME', KEYS[i], KEYS[i + 1])
  end
end
redis.call('UNLINK', KEYS[1], unpack(KEYS, FIRST_DELETED))
redis.call('ZREM', KEYS[4], ARGV[4])
redis.call('SET', KEYS[2], ARGV[1])
job.add(KEYS[3], ARGV[3], now_us())
return 1

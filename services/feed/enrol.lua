#!lua
-- Gives a user an author number. See keys.h.
--
-- KEYS: the user, the author that is proposed, the user's inbox, the user's part of the roll.
-- ARGV: the number that is proposed, the user's id.
-- Returns the user's number, or nil if the one proposed is another's.
--#include "services/feed/note.lua"

local number = redis.call('GET', KEYS[1])
if number or redis.call('HSETNX', KEYS[2], 'clock', 0) == 0 then
  return number
end
redis.call('SET', KEYS[1], ARGV[1])
redis.call('ZADD', KEYS[4], 0, ARGV[2])
add_to_inbox(KEYS[3], ARGV[1])
return ARGV[1]

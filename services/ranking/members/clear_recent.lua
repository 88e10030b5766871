#!lua flags=allow-oom
-- KEYS: those of recent.lua.
-- ARGV: the list's id.
--#include "services/ranking/members/recent.lua"

local settings = redis.call('HGET', KEYS[1], ARGV[1])
if settings and not recent.is_cleared(settings) then
  redis.call('HSET', KEYS[1], ARGV[1], settings .. 'c')
end
return redis.call('UNLINK', KEYS[2])

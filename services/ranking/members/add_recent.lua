#!lua
-- KEYS: those of recent.lua.
-- ARGV: the list's id, the item, how many to keep (0: as before), the ttl in milliseconds (-1: as
--       before), the most lists that a user may have.
-- Returns the items, each with its time, or 0 if the user has too many lists.
--#include "services/ranking/members/recent.lua"

local keep, old_ttl = recent.settings()
keep = ARGV[3] ~= '0' and tonumber(ARGV[3]) or keep
local ttl = ARGV[4] ~= '-1' and tonumber(ARGV[4]) or old_ttl
local now_ms = math.ceil(recent.now / 1000)
local expiry = ttl > 0 and now_ms + ttl or 0

local lists, others, last_expiry = redis.call('HGETALL', KEYS[1]), 0, expiry
local spare
for i = 1, #lists, 2 do
  local _, _, other = struct.unpack(recent.SETTINGS, lists[i + 1])
  if other > 0 and other < now_ms then
    redis.call('HDEL', KEYS[1], lists[i])
  elseif lists[i] ~= ARGV[1] then
    others = others + 1
    spare = recent.is_cleared(lists[i + 1]) and lists[i] or spare
    last_expiry = other > 0 and last_expiry > 0 and math.max(other, last_expiry) or 0
  end
end
if others >= tonumber(ARGV[5]) then
  if not spare then
    return 0
  end
  redis.call('HDEL', KEYS[1], spare)
end

local function expire(key, at)
  if at > 0 then
    redis.call('PEXPIREAT', key, string.format('%.0f', at))
  else
    redis.call('PERSIST', key)
  end
end

local newest = redis.call('ZRANGE', KEYS[2], -1, -1, 'WITHSCORES')[2]
local oldest = math.max(recent.oldest(old_ttl), recent.oldest(ttl))
redis.call('ZADD', KEYS[2], math.max(recent.now, (newest or 0) + 1), ARGV[2])
redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', oldest)
redis.call('ZREMRANGEBYRANK', KEYS[2], 0, -keep - 1)
redis.call('HSET', KEYS[1], ARGV[1], struct.pack(recent.SETTINGS, keep, ttl, expiry))
expire(KEYS[2], expiry)
expire(KEYS[1], last_expiry)
return recent.items(ttl)

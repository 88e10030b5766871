-- A recent list, which is KEYS[2], and its user's lists, which are KEYS[1]. See recents.h.
--#include "shared/redis/clock.lua"

local recent = { SETTINGS = '>I2I8I8', now = now_us() }

function recent.settings()
  local stored = redis.call('HGET', KEYS[1], ARGV[1])
  local keep, ttl, expiry = struct.unpack(recent.SETTINGS, stored or ('\0'):rep(18))
  if keep == 0 or (expiry > 0 and expiry * 1000 <= recent.now) then
    return 5, 0
  end
  return keep, ttl
end

function recent.is_cleared(settings)
  return #settings > struct.size(recent.SETTINGS)
end

function recent.oldest(ttl)
  return ttl > 0 and recent.now - ttl * 1000 or 0
end

function recent.items(ttl)
  return redis.call('ZREVRANGEBYSCORE', KEYS[2], '+inf', recent.oldest(ttl), 'WITHSCORES')
end

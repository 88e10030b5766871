#!lua
-- Stores a post, its request id and its delivery job, all in the author's slot.
--
-- KEYS: the user, the author, the timeline, the followers, the author's own inbox, the delivery
--       jobs, the newest stamps, and perhaps a request key.
-- ARGV: the author number, the body, the follower threshold, 1 if the author is in the registry,
--       seconds to keep a request key, how many newest stamps to keep.
-- Returns the post's stamp, 1 if it is delivered by pull, and what became of it; or nil, having
-- done nothing, if the author must first enter the registry.
local STORED, QUEUED, REPEATED = 0, 1, 2
--#include "shared/redis/clock.lua"
--#include "shared/job/job.lua"
--#include "services/feed/user.lua"

local earlier = KEYS[8] and redis.call('GET', KEYS[8])
if earlier then
  return { earlier:sub(2), earlier:byte(1), REPEATED }
end
local followers = redis.call('ZCOUNT', KEYS[4], 1, '+inf')
local pulled = followers >= tonumber(ARGV[3]) and 1 or 0
if pulled == 1 and ARGV[4] ~= '1' then
  return false
end

local author, now = ARGV[1], now_us()
local stamp = next_stamp(KEYS[1], now)
redis.call('HSET', KEYS[2], stamp, ARGV[2])
redis.call('ZADD', KEYS[3], 0, stamp)
redis.call('SET', KEYS[7], stamp .. redis.call('GETRANGE', KEYS[7], 0, #stamp * (ARGV[6] - 1) - 1))
if KEYS[8] then
  redis.call('SET', KEYS[8], string.char(pulled) .. stamp, 'EX', ARGV[5])
end
-- Authors see their posts at once. With the first, they begin to follow themselves.
local first = redis.call('HSETNX', KEYS[1], 'author', author) == 1
add_to_inbox(KEYS[5], first and author or stamp .. author)
if pulled == 1 or followers == 0 then
  return { stamp, pulled, STORED }
end
job.add(KEYS[6], stamp .. author, now)
return { stamp, pulled, QUEUED }

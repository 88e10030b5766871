#!lua
-- Stores some posts of one author, with their request ids and delivery jobs. See keys.h.
--
-- KEYS: the author, the posts, the timeline, its newest stamps, the imports, the author's own
--       inbox, the delivery jobs, and the request key of each post that has one.
-- ARGV: the author's number and then id, the follower threshold, seconds to keep a request key,
--       and for each post its kind and its body. A kind is empty, "r" if there is a request key, or
--       for an import its millisecond:6 and its hash:8.
-- Returns nil if the author has been erased. Otherwise the seats given out, 1 if the author had
-- not posted before, and for each post its news and one of these.
local STORED, REPEATED, TOO_MANY, IN_THE_FUTURE = 0, 1, 2, 3
local MOST_AT_ONE_TIME, HASH_SIZE = from_c('shared/base/limits.h', 'LIMIT_IMPORTS_AT_ONE_TIME'), 8
--#include "shared/redis/clock.lua"
--#include "shared/job/job.lua"
--#include "services/feed/note.lua"
--#include "services/feed/posts/newest.lua"

local record = redis.call('HMGET', KEYS[1], 'clock', 'followers', 'seats0')
if not record[1] then
  return false
end
local author, head = ARGV[1]:sub(1, 6), '\0\0\0\0\0\0' .. ARGV[1]:sub(7) .. '\0'
local delivery = tonumber(record[2] or 0) >= tonumber(ARGV[2]) and 'P' or 'p'
local now, clock, request_key = now_us(), tonumber(record[1]), 7
local results, added, imported = { tonumber(record[3] or 0), clock == 0 and 1 or 0 }, '', false

local function news_of(stamp)
  return delivery .. struct.pack('>I7', stamp) .. author
end

local function name_import(kind)
  local ms, hash = struct.unpack('>I6c8', kind)
  local hashes = redis.call('HGET', KEYS[5], kind:sub(1, 6)) or ''
  local at = hashes:find(hash, 1, true)
  while at and at % HASH_SIZE ~= 1 do
    at = hashes:find(hash, at + 1, true)
  end
  local index = (at and at - 1 or #hashes) / HASH_SIZE
  local outcome = at and REPEATED or index >= MOST_AT_ONE_TIME and TOO_MANY
    or ms * 1000 > now + 1000000 and IN_THE_FUTURE or STORED
  if outcome == STORED then
    redis.call('HSET', KEYS[5], kind:sub(1, 6), hashes .. hash)
    imported = true
  end
  return news_of(outcome <= REPEATED and 2 * (ms * 1000 + index) + 1 or 0), outcome
end

local function name_new_post(kind)
  local stamp = math.max(2 * now, clock + 2)
  local news = news_of(stamp)
  if kind == 'r' then
    request_key = request_key + 1
    local earlier = redis.call('SET', KEYS[request_key], news, 'NX', 'GET', 'EX', ARGV[3])
    if earlier then
      return earlier, REPEATED
    end
  end
  clock, added = stamp, news:sub(2, 8) .. added
  return news, STORED
end

for i = 4, #ARGV, 2 do
  local news, outcome = (#ARGV[i] > 1 and name_import or name_new_post)(ARGV[i])
  if outcome == STORED then
    local stamp = news:sub(2, 8)
    redis.call('HSET', KEYS[2], stamp, head .. ARGV[i + 1])
    redis.call('ZADD', KEYS[3], '0', stamp)
    add_to_inbox(KEYS[6], news:sub(2))
    job.add(KEYS[7], news, now)
  end
  results[i - 1], results[i] = news, outcome
end

-- An import may be a little ahead of the clock, and then new posts go after it.
if imported then
  newest.rebuild(KEYS[4], KEYS[3])
  local last = struct.unpack('>I7', redis.call('GETRANGE', KEYS[4], 0, 6))
  clock = math.max(clock, last + last % 2)
elseif added ~= '' then
  newest.prepend(KEYS[4], added)
end
redis.call('HSET', KEYS[1], 'clock', clock)
return results

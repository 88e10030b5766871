#!lua
-- The follower's side of a follow or an unfollow, with the job that mirrors it. See graph.c.
--
-- KEYS: the user, following, the inbox, the jobs.
-- ARGV: the target's author number, "+" to follow or "-" to unfollow, the user's id, how many a
--       user may follow.
-- Returns the job, or one of these.
local NOTHING_TO_DO, TOO_MANY = 0, 1
--#include "shared/redis/clock.lua"
--#include "shared/job/job.lua"
--#include "services/feed/user.lua"

local target, follows = ARGV[1], ARGV[2] == '+'
local change = ARGV[2] .. target .. ARGV[3]
local edge = redis.call('HGET', KEYS[2], target)
if follows and edge then
  return edge == '' and NOTHING_TO_DO or edge .. change
elseif not follows and not edge then
  return NOTHING_TO_DO
elseif follows and redis.call('HLEN', KEYS[2]) >= tonumber(ARGV[4]) then
  return TOO_MANY
end

local now = now_us()
local version = next_stamp(KEYS[1], now)
if follows then
  redis.call('HSET', KEYS[2], target, version)
else
  redis.call('HDEL', KEYS[2], target)
end
add_to_inbox(KEYS[3], target)
job.add(KEYS[4], version .. change, now)
return version .. change

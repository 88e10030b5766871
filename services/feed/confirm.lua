#!lua flags=allow-oom
-- Notes on the follower's side that an edge is mirrored, and finishes the job. See graph.c.
--
-- KEYS: following, the jobs, their leases.
-- ARGV: the job.
--#include "shared/job/job.lua"

local version, target = ARGV[1]:sub(1, 7), ARGV[1]:sub(9, 14)
if redis.call('HGET', KEYS[1], target) == version then
  redis.call('HSET', KEYS[1], target, '')
end
job.remove(KEYS[2], KEYS[3], ARGV[1])

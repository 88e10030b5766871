#!lua flags=allow-oom
-- The target's side of a follow or an unfollow: the highest version wins. See graph.c.
--
-- KEYS: the target's followers.
-- ARGV: the job.
local version, sign = struct.unpack('>I7c1', ARGV[1])
local follower = ARGV[1]:sub(15)
if version > math.abs(redis.call('ZSCORE', KEYS[1], follower) or 0) then
  redis.call('ZADD', KEYS[1], sign == '+' and version or -version, follower)
end

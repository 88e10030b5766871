#!lua flags=allow-oom
-- KEYS: the snapshot's hash. See orders.h.
-- ARGV: the last ticket to fail, the message, the reason, the time.
local failed = math.max(ARGV[1], redis.call('HGET', KEYS[1], 'failed') or 0)
redis.call('HSET', KEYS[1], 'failed', failed, 'error', ARGV[2], 'reason', ARGV[3],
  'error_time', ARGV[4])

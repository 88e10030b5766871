#!lua flags=allow-oom
-- Takes a removed base out of the ledger, unless a late builder has written more of it since.
--
-- KEYS: the ledger.
-- ARGV: the base, its entry when it was condemned.
if redis.call('HGET', KEYS[1], ARGV[1]) == ARGV[2] then
  redis.call('HDEL', KEYS[1], ARGV[1])
end

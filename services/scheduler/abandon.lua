#!lua flags=allow-oom
-- Drops the requests that were for a final. See requests.h.
--
-- KEYS: the snapshot's hash.
-- ARGV: a manifest that is not final. If there is a newer one, it does nothing.
if redis.call('HGET', KEYS[1], 'manifest') == ARGV[1] then
  redis.call('HDEL', KEYS[1], 'closing', 'erasing')
end
return 0

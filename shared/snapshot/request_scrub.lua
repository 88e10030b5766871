#!lua flags=allow-oom
-- KEYS: the set of requests. See requests.h.
-- ARGV: the request.
redis.call('SADD', KEYS[1], ARGV[1])

#!lua flags=allow-oom
-- KEYS: the agenda.
-- ARGV: the entry. See agenda.h.
--#include "shared/redis/clock.lua"

redis.call('ZADD', KEYS[1], now_us(), ARGV[1])

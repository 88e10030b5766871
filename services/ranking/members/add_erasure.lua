#!lua flags=allow-oom
-- KEYS: the jobs.
-- ARGV: the job.
--#include "shared/redis/clock.lua"
--#include "shared/job/job.lua"

job.add(KEYS[1], ARGV[1], now_us())

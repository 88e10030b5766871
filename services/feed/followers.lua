#!lua flags=no-writes
-- One slice of an author's followers, in order of version.
--
-- KEYS: the followers.
-- ARGV: the version to begin at, how many.
-- Returns their ids, each ended by a newline, and the version to begin the next slice at, or 0.
local size = tonumber(ARGV[2])
local ids = redis.call('ZRANGEBYSCORE', KEYS[1], ARGV[1], '+inf', 'LIMIT', 0, size + 1)
local next_version = ids[size + 1] and tonumber(redis.call('ZSCORE', KEYS[1], ids[size + 1])) or 0
ids[math.min(#ids, size) + 1] = ''
return { table.concat(ids, '\n'), next_version }

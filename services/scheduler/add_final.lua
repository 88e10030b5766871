#!lua flags=allow-oom
-- Lists a final once. See register.h.
--
-- KEYS: the stream, the board's seals.
-- ARGV: the period, its version:8 and then its seal, the entry, about how many entries to keep.
local listed = redis.call('HGET', KEYS[2], ARGV[1])
if not listed or struct.unpack('>I8', listed) < struct.unpack('>I8', ARGV[2]) then
  redis.call('XADD', KEYS[1], 'MAXLEN', '~', ARGV[4], '*', 'final', ARGV[3])
  redis.call('HSET', KEYS[2], ARGV[1], ARGV[2])
end

#!lua flags=allow-oom
-- Overwrites a block with one of the same size, if its checksum is still the one that was read.
--
-- KEYS: the chunk.
-- ARGV: where the block begins, the old checksum, the new block.
-- Returns 0 if it has changed, or the base has been removed.
local last = ARGV[1] + #ARGV[3] - 1
if redis.call('GETRANGE', KEYS[1], last + 1 - #ARGV[2], last) ~= ARGV[2] then
  return 0
end
redis.call('SETRANGE', KEYS[1], ARGV[1], ARGV[3])
return 1

#!lua
-- Swaps a board's manifest, if it is still the one that the build began from. See ledger.h.
--
-- KEYS: the manifest, the ledger.
-- ARGV: the old manifest, the new one, the old base, its chunks, the new base, its chunks,
--       microseconds to keep the old base.
-- Returns 0 if another build won or the new base was given up; that base is then due for removal.
--#include "shared/redis/clock.lua"

local old_base, old_chunks, new_base, new_chunks = ARGV[3], ARGV[4], ARGV[5], ARGV[6]

local function retire(base, chunks, delay)
  if base ~= '0' and old_base ~= new_base then
    redis.call('HSET', KEYS[2], base, struct.pack('>BI8I4', 0, now_us() + delay, chunks))
  end
end

local entry = redis.call('HGET', KEYS[2], new_base)
local whole = new_base == old_base or new_base == '0' or (entry and struct.unpack('>B', entry) == 1)
if not whole or (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then
  retire(new_base, new_chunks, 0)
  return 0
end
redis.call('SET', KEYS[1], ARGV[2])
redis.call('HDEL', KEYS[2], new_base)
retire(old_base, old_chunks, ARGV[7])
return 1

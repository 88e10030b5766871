#!lua
-- Swaps a board's manifest, if it is still the one that the work began from.
--
-- KEYS: the snapshot's hash, its version, the ledger, the key for the delta.
-- Returns 0 if other work won, or the new base was given up.
--#include "services/scheduler/ledger.lua"

local snapshot, entries_key = KEYS[1], KEYS[3]
local parent, manifest, version, base, is_new, chunks, deltas, grace_us = unpack(ARGV)
local delta, cursor, witness, served, erased, blanked = unpack(ARGV, 9)

if (redis.call('HGET', snapshot, 'manifest') or '') ~= parent then
  return 0
end
if is_new == '1' then
  local stored = redis.call('HGET', entries_key, base)
  if not stored or not ledger.read(stored).is_building then
    return 0
  end
  local entries = redis.call('HGETALL', entries_key)
  for i = 1, #entries, 2 do
    local other = ledger.read(entries[i + 1])
    if other.is_published or other.is_building then
      other.is_published, other.is_building, other.due = false, false, now_us() + grace_us
      ledger.write(entries_key, entries[i], other)
    end
  end
  redis.call('HDEL', snapshot, 'upcoming', 'damaged', 'crowded')
end
ledger.write(entries_key, base, { is_published = true, due = 0, chunks = chunks, deltas = deltas })
if delta ~= '' then
  redis.call('SET', KEYS[4], delta)
end
if cursor ~= '' then
  redis.call('HSET', snapshot, 'cursor', cursor, 'witness', witness)
end
if erased ~= '0' then
  local erasing = redis.call('HGET', snapshot, 'erasing') or ''
  redis.call('HSET', snapshot, 'erasing', erasing:sub(erased + 1), 'blanked', blanked)
end
if served ~= '0' then
  redis.call('HSET', snapshot, 'served', served)
end
redis.call('HSET', snapshot, 'manifest', manifest)
redis.call('SET', KEYS[2], version)
return 1

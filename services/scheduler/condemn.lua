#!lua flags=allow-oom
-- Finds the bases whose time in the ledger is up, and bars them from being published.
--
-- KEYS: the ledger.
-- Returns the milliseconds until the next is due (-1: none), then for each that is due now its
-- id, its chunk count and its entry.
--#include "shared/redis/clock.lua"

local now, entries, results = now_us(), redis.call('HGETALL', KEYS[1]), { -1 }
for i = 1, #entries, 2 do
  local _, due, chunks = struct.unpack('>BI8I4', entries[i + 1])
  if due <= now then
    local entry = struct.pack('>BI8I4', 0, due, chunks)
    redis.call('HSET', KEYS[1], entries[i], entry)
    results[#results + 1] = { entries[i], chunks, entry }
  elseif results[1] < 0 or (due - now) / 1000 < results[1] then
    results[1] = math.ceil((due - now) / 1000)
  end
end
return results

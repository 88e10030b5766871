#!lua flags=allow-oom
-- Finds the bases whose time in the ledger is up, and bars them from being published.
--
-- KEYS: the ledger, the bases that exports hold.
-- Returns the milliseconds until the next is due (-1: none), then for each that is due now its
-- id, its entry, and its counts of chunks and deltas.
--#include "services/scheduler/ledger.lua"

local now, entries, results = now_us(), redis.call('HGETALL', KEYS[1]), { -1 }
local LONGEST_HOLD_US = 300000000
redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', math.floor(now / 1000))
for i = 1, #entries, 2 do
  local entry = ledger.read(entries[i + 1])
  local held_until = 1000 * (redis.call('ZSCORE', KEYS[2], entries[i]) or 0)
  local due = math.max(entry.due, math.min(held_until, entry.due + LONGEST_HOLD_US))
  local due_in_ms = not entry.is_published and math.ceil((due - now) / 1000)
  if due_in_ms and due_in_ms <= 0 then
    entry.is_building = false
    local stored = ledger.write(KEYS[1], entries[i], entry)
    results[#results + 1] = { entries[i], stored, entry.chunks, entry.deltas }
  elseif due_in_ms and (results[1] < 0 or due_in_ms < results[1]) then
    results[1] = due_in_ms
  end
end
return results

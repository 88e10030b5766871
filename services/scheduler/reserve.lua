#!lua flags=allow-oom
-- Puts a base that is being built in the ledger, extends its time there, or gives it up.
--
-- KEYS: the ledger.
-- ARGV: the base, how many chunks and deltas it may have, microseconds to keep it (0 gives it up),
--       1 if it is new.
-- Returns 0 if the base is no longer being built. Whatever was written of it will be removed.
--#include "services/scheduler/ledger.lua"

local stored = redis.call('HGET', KEYS[1], ARGV[1])
local entry = stored and ledger.read(stored) or { is_building = ARGV[5] == '1', due = 0 }
if entry.is_published then
  return 0
end
if entry.is_building then
  entry.is_building, entry.due = ARGV[4] ~= '0', now_us() + ARGV[4]
elseif entry.due <= now_us() then
  -- A sweep that is under way sees that the entry has changed.
  entry.due = now_us()
end
entry.chunks, entry.deltas = ARGV[2], math.max(ARGV[3], entry.deltas or 0)
ledger.write(KEYS[1], ARGV[1], entry)
return entry.is_building and 1 or 0

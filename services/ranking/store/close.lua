#!lua flags=allow-oom
-- Closes a partition to writes.
--
-- KEYS: the partition, its log's segments.
-- ARGV: a new stamp, 1 to keep the log unless it holds a removed id.
-- Returns the cell count, and 1 if the log held one.
--#include "services/ranking/store/partition.lua"

local state = partition.read()
local held_removed = state.holds_removed
if not state.closed then
  state.closed = true
  if state.holds_removed or (ARGV[2] ~= '1' and not state.is_new) then
    partition.empty_log(state, ARGV[1])
  else
    partition.save(state)
  end
end
return { (struct.unpack('>I4', state.cells)), held_removed and 1 or 0 }

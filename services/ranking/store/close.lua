#!lua flags=allow-oom
-- Closes a partition to writes.
--
-- KEYS: the partition, its log's segments.
-- ARGV: a new stamp, 1 to keep the log.
-- Returns the cell count.
--#include "services/ranking/store/partition.lua"

local state = partition.read()
if not state.closed then
  state.closed = true
  if ARGV[2] ~= '1' and not state.is_new then
    partition.empty_log(state, ARGV[1])
  else
    partition.save(state)
  end
end
return (struct.unpack('>I4', state.cells))

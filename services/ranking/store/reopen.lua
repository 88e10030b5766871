#!lua flags=allow-oom
-- KEYS: a rollup's partition.
--#include "services/ranking/store/partition.lua"

local state = partition.read()
if state.closed then
  state.closed = false
  partition.save(state)
end
return 0

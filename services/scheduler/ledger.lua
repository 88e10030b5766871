-- A base's entry in the ledger. See ledger.h.
--#include "shared/redis/clock.lua"

local ENTRY, DEAD, BUILDING, PUBLISHED = '>BI8I4I4', 0, 1, 2
local ledger = {}

function ledger.read(stored)
  local state, due, chunks, deltas = struct.unpack(ENTRY, stored)
  return { is_building = state == BUILDING, is_published = state == PUBLISHED, due = due,
    chunks = chunks, deltas = deltas }
end

function ledger.write(key, base, entry)
  local state = entry.is_published and PUBLISHED or entry.is_building and BUILDING or DEAD
  local stored = struct.pack(ENTRY, state, entry.due, entry.chunks, entry.deltas)
  redis.call('HSET', key, base, stored)
  return stored
end

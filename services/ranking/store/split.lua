#!lua
-- Adds cells to a partition. Each new cell takes, from one old cell, the members that have the
-- next bit of their hash set. The layout is in score_layout.h.
--
-- KEYS: the partition, then fours of old cell, new cell, and the metadata keys of both.
-- ARGV: the cell count that the keys assume.
-- Returns the cell count.
--#include "services/ranking/store/partition.lua"

local call, byte = redis.call, string.byte
local MOST_PER_COMMAND = 1000

local state = partition.read()
local cells = struct.unpack('>I4', state.cells)
if state.is_new or state.closed or cells ~= tonumber(ARGV[1]) then
  return cells
end

local function move(key, members, entries)
  if #entries > 0 then
    call('HSET', KEYS[key + 1], unpack(entries))
    call('HDEL', KEYS[key], unpack(members))
  end
end

local function move_with_metadata(key, members, entries)
  move(key, members, entries)
  if #members > 0 and call('EXISTS', KEYS[key + 2]) == 1 then
    local found = {}
    for i, metadata in ipairs(call('HMGET', KEYS[key + 2], unpack(members))) do
      if metadata then
        found[#found + 1] = members[i]
        found[#found + 1] = metadata
      end
    end
    move(key + 2, members, found)
  end
end

for key = 2, #KEYS, 4 do
  local _, exponent = math.frexp(cells)
  local hash_byte, bit = 3 - math.floor((exponent - 1) / 8), 2 ^ ((exponent - 1) % 8)
  local old = call('HGETALL', KEYS[key])
  local members, entries, count = {}, {}, 0
  for i = 2, #old, 2 do
    local stored = old[i]
    if byte(stored, hash_byte) % (2 * bit) >= bit then
      count = count + 1
      members[count], entries[2 * count - 1], entries[2 * count] = old[i - 1], old[i - 1], stored
      if count == MOST_PER_COMMAND then
        move_with_metadata(key, members, entries)
        members, entries, count = {}, {}, 0
      end
    end
  end
  move_with_metadata(key, members, entries)
  cells = cells + 1
end
call('SETRANGE', KEYS[1], 0, struct.pack('>I4', cells))
return cells

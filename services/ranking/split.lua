#!lua
-- Adds cells to a partition. Each new cell takes, from one old cell, the members that have the
-- next bit of their hash set. The layout is in score_layout.h.
--
-- KEYS: the partition, then pairs of old cell and new cell.
-- ARGV: the cell count that the keys assume.
-- Returns the cell count.
local call, byte = redis.call, string.byte
local MOST_PER_COMMAND = 1000

local state = call('GETRANGE', KEYS[1], '0', '3')
local cells = state ~= '' and struct.unpack('>I4', state) or 1
if state == '' or cells ~= tonumber(ARGV[1]) then
  return cells
end

local function move(from, to, members, entries)
  if #members > 0 then
    call('HSET', to, unpack(entries))
    call('HDEL', from, unpack(members))
  end
end

for key = 2, #KEYS, 2 do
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
        move(KEYS[key], KEYS[key + 1], members, entries)
        members, entries, count = {}, {}, 0
      end
    end
  end
  move(KEYS[key], KEYS[key + 1], members, entries)
  cells = cells + 1
end
call('SETRANGE', KEYS[1], 0, struct.pack('>I4', cells))
return cells

#!lua flags=allow-oom
-- Removes, hides or shows one member's row.
--
-- KEYS: those of header.lua, the member's cell, its metadata key.
-- ARGV: the header, the member, the adjustment.
-- Returns whether it changed anything, and whether the partition is closed.
local ERASE, FOLLOW_BAN, LOG = '1', '2', '3'

--#include "services/ranking/store/header.lua"

local cell, metadata = KEYS[fixed_keys + 1], KEYS[fixed_keys + 2]
local member, adjustment = ARGV[2], ARGV[3]
local state = partition.read()
if state.cells ~= assumed_cells then
  return (struct.unpack('>I4', state.cells))
end

local before, after = redis.call('HGET', cell, member), false
if before and adjustment == FOLLOW_BAN then
  local shown = is_ranked(before) and before or before:sub(1, -2)
  after = redis.call('SISMEMBER', KEYS[3], member) == 1 and shown .. 'h' or shown
end
local erases = adjustment == ERASE and (before or state.holds_removed)
if not erases and (state.closed or (after == before and adjustment ~= LOG)) then
  return { 0, state.closed and 1 or 0 }
end

if after then
  redis.call('HSET', cell, member, after)
else
  state.members = state.members - redis.call('HDEL', cell, member)
  state.holds_removed, state.holds_erased = true, state.holds_erased or erases
  redis.call('HDEL', metadata, member)
end
if order and is_ranked(before) then
  order.remove(order.row(member, before))
elseif order and is_ranked(after) then
  order.add(order.row(member, after))
end

-- No full build will come to clear an erased id from the log of a live or closed partition.
if erases and (order or state.closed) then
  partition.empty_log(state, stamp)
else
  partition.save(state)
  partition.log(state, member .. (after and string.char(#after) .. after or '\0'), stamp)
end
return { 1, state.closed and 1 or 0 }

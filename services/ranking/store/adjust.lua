#!lua flags=allow-oom
-- Removes, hides or shows one member's row.
--
-- KEYS: those of header.lua, the member's cell, its metadata key.
-- ARGV: the header, the member, the adjustment.
-- Returns whether it changed anything, whether the partition is closed, and whether an erased id
-- may be left in the log or in what was built from it.
local ERASE, ERASE_SHARED, FOLLOW_BAN, LOG = '1', '2', '3', '4'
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
local closed, erases = state.closed and 1 or 0, adjustment == ERASE or adjustment == ERASE_SHARED
local is_unread = erases and adjustment ~= ERASE_SHARED and (order or state.closed)
local has_traces = erases and (before or state.holds_removed)
if (state.closed and not erases) or (after == before and adjustment ~= LOG) then
  if has_traces and is_unread then
    partition.empty_log(state, stamp)
  end
  return { 0, closed, has_traces and not is_unread and 1 or 0 }
end

if after then
  redis.call('HSET', cell, member, after)
else
  state.members = state.members - redis.call('HDEL', cell, member)
  state.holds_removed = state.holds_removed or not erases
  redis.call('HDEL', metadata, member)
end
if order and is_ranked(before) then
  order.remove(order.row(member, before))
elseif order and is_ranked(after) then
  order.add(order.row(member, after))
end

if is_unread then
  partition.empty_log(state, stamp)
else
  partition.save(state)
  partition.log(state, member .. (after and string.char(#after) .. after or '\0'), stamp, share)
end
return { 1, closed, erases and not is_unread and 1 or 0 }

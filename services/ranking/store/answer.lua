#!lua flags=no-writes
-- Answers a question (rank/question.h) about a live board.
--
-- KEYS: those of header.lua, then each named member's cell.
-- ARGV: the header, which goes on with the anchor:1, the size:4 and the position:6; the anchor's
--       bound; the named members; the bounds to count.
-- Returns 1 if it is closed, the total, the window's position, its first rank and its rows; then
-- for each member its score (or 0) and rank; then the counts.
local NONE, VIEWER, POSITION, BEFORE_BOUND = 0, 1, 2, 4

--#include "services/ranking/store/header.lua"

local state = partition.read()
if state.cells ~= assumed_cells then
  return (struct.unpack('>I4', state.cells))
end

local call = redis.call
local anchor, size, first = struct.unpack('>BI4I6', ARGV[1], header_end)
local total, named = call('ZCARD', KEYS[4]), #KEYS - fixed_keys
local results, viewer = { state.closed and 1 or 0, total, 0, 0, {}, 0, 0 }, nil
for i = 1, named do
  local stored = call('HGET', KEYS[fixed_keys + i], ARGV[2 + i])
  local row = is_ranked(stored) and order.row(ARGV[2 + i], stored)
  local position = row and i == 1 and anchor == VIEWER and call('ZRANK', KEYS[4], row)
  viewer = viewer or position
  results[4 + 2 * i], results[5 + 2 * i] = stored or 0, row and order.rank(row, position) or 0
end
for i = 3 + named, #ARGV do
  results[3 + named + i] = order.before(ARGV[i])
end

if anchor == NONE or (anchor == VIEWER and not viewer) then
  return results
elseif anchor == VIEWER then
  first = math.max(math.min(viewer - math.floor((size - 1) / 2), total - size), 0)
elseif anchor == POSITION then
  first = math.min(first, total)
else
  first = order.before(ARGV[2])
end
if anchor == BEFORE_BOUND then
  size = math.min(size, first)
  first = first - size
end
local rows = size > 0 and call('ZRANGE', KEYS[4], first, first + size - 1) or {}
results[3], results[4], results[5] = first, rows[1] and order.rank(rows[1], first) or 0, rows
return results

#!lua flags=allow-oom
-- Reads a partition's log from a cursor. The layout is in score_layout.h.
--
-- KEYS: the partition, its log's segments.
-- ARGV: the cursor (position:8, the stamp that ends there:8) or nothing, the most bytes to read,
--       and a new stamp to trim with, or nothing. Trimming drops what comes before the cursor;
--       without one, it empties a log that holds an erased id.
-- Returns the member count, 1 if it held an erased id, a cursor at the log's end, and the bytes,
-- unless the cursor is not in this log: it has overflowed since, or Redis has gone back.
--#include "services/ranking/store/partition.lua"

local STAMP_SIZE, NO_STAMP, SEGMENT_SIZE = 8, '\0\0\0\0\0\0\0\0', partition.SEGMENT_SIZE

local stored = redis.call('GET', KEYS[1]) or ''
local state, trims = partition.read(stored), ARGV[3] ~= ''
local results = { state.members, state.holds_erased and 1 or 0 }
if trims and ARGV[1] == '' and state.holds_erased then
  partition.empty_log(state, ARGV[3])
  stored = redis.call('GET', KEYS[1])
end
if state.unlogged then
  state.unlogged = false
  partition.save(state)
end

local tail, tail_start = stored:sub(partition.STATE_SIZE + 1), state.tail_start
local start = tail_start - (tail_start > 0 and redis.call('LLEN', KEYS[2]) or 0) * SEGMENT_SIZE
local finish = tail_start + #tail

local function segment_of(position)
  return math.floor((position - start) / SEGMENT_SIZE)
end

local function read(from, to)
  local pieces, origin = {}, tail_start
  if from < tail_start then
    pieces = redis.call('LRANGE', KEYS[2], segment_of(from), segment_of(to - 1))
    origin = start + segment_of(from) * SEGMENT_SIZE
  end
  pieces[#pieces + 1] = to > tail_start and tail or ''
  return table.concat(pieces):sub(from - origin + 1, to - origin)
end

local function cursor_at(position)
  local ending = position - STAMP_SIZE >= start and read(position - STAMP_SIZE, position)
  return struct.pack('>I8', position) .. (ending or NO_STAMP)
end

local function drop_before(position)
  if position > tail_start then
    state.tail_start = position
    partition.save(state, tail:sub(position - tail_start + 1))
    if start < tail_start then
      redis.call('UNLINK', KEYS[2])
    end
  elseif segment_of(position) > 0 then
    redis.call('LTRIM', KEYS[2], segment_of(position), -1)
  end
end

results[3] = cursor_at(finish)
local position = ARGV[1] ~= '' and struct.unpack('>I8', ARGV[1])
if position and position >= start and position <= finish and cursor_at(position) == ARGV[1] then
  results[4] = read(position, math.min(position + ARGV[2], finish))
  if trims then
    drop_before(position - STAMP_SIZE)
  end
end
return results

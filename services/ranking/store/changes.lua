#!lua flags=allow-oom
-- Reads a partition's log from a cursor. The layout is in score_layout.h.
--
-- KEYS: the partition, its log's segments.
-- ARGV: the cursor (position:8, the stamp that ends there:8) or nothing, the most bytes to read,
--       and whether to drop what comes before the cursor: roughly, or exactly and without reading.
-- Returns the member count, a cursor at the log's end, and the bytes, unless the cursor is not in
-- this log: it has overflowed since, or Redis has gone back.
local ROUGHLY, EXACTLY = '1', '2'
--#include "services/ranking/store/partition.lua"

local STAMP_SIZE, NO_STAMP, SEGMENT_SIZE = 8, '\0\0\0\0\0\0\0\0', partition.SEGMENT_SIZE

local stored = redis.call('GET', KEYS[1]) or ''
local state, trim = partition.read(stored), ARGV[3]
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
    return
  end
  if segment_of(position) > 0 then
    redis.call('LTRIM', KEYS[2], segment_of(position), -1)
  end
  local spare = (position - start) % SEGMENT_SIZE
  if trim == EXACTLY and position > start and spare > 0 then
    local segment = redis.call('LINDEX', KEYS[2], 0)
    redis.call('LSET', KEYS[2], 0, ('\0'):rep(spare) .. segment:sub(spare + 1))
  end
end

local results = { state.members, cursor_at(finish) }
local position = ARGV[1] ~= '' and struct.unpack('>I8', ARGV[1])
if not position or position < start then
  return results
elseif trim == EXACTLY then
  drop_before(math.min(position, finish) - STAMP_SIZE)
elseif position <= finish and cursor_at(position) == ARGV[1] then
  results[3] = read(position, math.min(position + ARGV[2], finish))
  if trim == ROUGHLY then
    drop_before(position - STAMP_SIZE)
  end
end
return results

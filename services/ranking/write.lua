#!lua
-- Applies writes to one partition. The layout is in score_layout.h.
--
-- KEYS: the partition, its log's segments, each write's cell, then the request keys of the writes
--       that have one.
-- ARGV: a header, then each write's member and proposed score. The header is packed, because each
--       argument costs as much as a field of a write: the cell count that the keys assume:4, a new
--       stamp:8, the score's and the subscore's direction:1 each (1: higher is better, or -1),
--       seconds to keep a request key:2, and a letter for each write's operation (a capital if it
--       has a request key).
-- Returns the true cell count if the assumed one is wrong. Otherwise the member count, then for
-- each write the score before (or 0) and the outcome: a new score, or one of these.
local UNCHANGED, AS_PROPOSED, REFUSED = 0, 1, 2

--#include "services/ranking/partition.lua"

-- A log that is longer than this would take longer to publish than the whole board.
local LEAST_SEGMENTS, LOG_BYTES_PER_MEMBER = 2, 4

local call, pack, unpack = redis.call, struct.pack, struct.unpack
local KEYS, ARGV = KEYS, ARGV
local ADD, BEST, REFUSE, SET_UNLESS_OLDER, TO_SMALL_LETTER = 97, 98, 114, 117, 32

-- Lua's numbers are doubles, so an int64 is a signed upper and an unsigned lower half.
local WORD, HALF_WORD = 4294967296, 2147483648

local assumed_cells, stamp, direction, sub_direction, request_seconds, first_letter =
  unpack('>c4c8i1i1I2', ARGV[1])

local function decode(stored)
  if #stored > 13 then
    return unpack('>i6i4I4i4I4', stored, 4)
  end
  local time, score = unpack('>i6i4', stored, 4)
  if score < 0 then
    return time, -1, score + WORD, 0, 0
  end
  return time, 0, score, 0, 0
end

local function add(upper, lower)
  if lower >= WORD then
    upper, lower = upper + 1, lower - WORD
  end
  return upper >= -HALF_WORD and upper < HALF_WORD and upper, lower
end

local function apply(operation, before, proposed)
  local time, upper, lower, sub_upper, sub_lower = decode(before)
  local new_time, new_upper, new_lower, new_sub_upper, new_sub_lower = decode(proposed)
  if operation == ADD then
    if new_upper == 0 and new_lower == 0 and new_sub_upper == 0 and new_sub_lower == 0 then
      return UNCHANGED
    end
    upper, lower = add(upper + new_upper, lower + new_lower)
    sub_upper, sub_lower = add(sub_upper + new_sub_upper, sub_lower + new_sub_lower)
    if not upper or not sub_upper then
      return REFUSED
    end
    time = new_time > time and new_time or time
    local score = upper * WORD + lower
    if sub_upper == 0 and sub_lower == 0 and score >= -HALF_WORD and score < HALF_WORD then
      return pack('>c3i6i4', before, time, score)
    end
    return pack('>c3i6i4I4i4I4', before, time, upper, lower, sub_upper, sub_lower)
  end
  -- These may round, but never to the wrong sign.
  local gain = (new_upper - upper) * WORD + (new_lower - lower)
  local sub_gain = (new_sub_upper - sub_upper) * WORD + (new_sub_lower - sub_lower)
  if operation == BEST then
    local better = (gain == 0 and sub_gain * sub_direction or gain * direction) > 0
    return better and AS_PROPOSED or UNCHANGED
  end
  if (gain == 0 and sub_gain == 0) or (operation == SET_UNLESS_OLDER and new_time < time) then
    return UNCHANGED
  end
  return AS_PROPOSED
end

local state = call('GETRANGE', KEYS[1], '0', '15')
local cells, members, tail_start = unpack(STATE, state ~= '' and state or NEW_STATE)
if cells ~= assumed_cells then
  return (unpack('>I4', cells))
end

local operations = ARGV[1]:sub(first_letter)
local request_key = #operations + 2
local results, newcomer, members_before = { 0, 0, 0 }, false, members
local log, logged = { '', '', '', '', '' }, 0
for i = 1, #operations do
  local cell, member, after = KEYS[i + 2], ARGV[2 * i], ARGV[2 * i + 1]
  local operation = operations:byte(i)
  local has_request = operation < ADD
  operation = has_request and operation + TO_SMALL_LETTER or operation
  local before, outcome = false, AS_PROPOSED
  -- Newcomers come in runs, as in an import, and for one of them this single command does it all.
  if newcomer and not has_request and call('HSETNX', cell, member, after) == 1 then
    members = members + 1
  else
    before = call('HGET', cell, member)
    newcomer = not before
    if operation == REFUSE then
      outcome = REFUSED
    elseif before then
      outcome = apply(operation, before, after)
    end
    if has_request then
      request_key = request_key + 1
      if outcome == REFUSED then
        outcome = call('EXISTS', KEYS[request_key]) == 1 and UNCHANGED or REFUSED
      elseif not call('SET', KEYS[request_key], '', 'NX', 'EX', request_seconds) then
        outcome = UNCHANGED
      end
    end
    if outcome == UNCHANGED or outcome == REFUSED then
      after = false
    else
      after = outcome == AS_PROPOSED and after or outcome
      members = members + call('HSET', cell, member, after)
    end
  end
  if after then
    local size = #after > 13 and '\25' or '\13'
    log[logged + 1], log[logged + 2], log[logged + 3] = member, size, after
    logged = logged + 3
  end
  results[2 * i], results[2 * i + 1] = before or 0, outcome
end
results[1] = members
if logged == 0 then
  return results
end

if members ~= members_before or state == '' then
  call('SETRANGE', KEYS[1], '0', pack(STATE, cells, members, tail_start))
end
log[logged + 1], log[logged + 2] = '\8', stamp
if call('APPEND', KEYS[1], table.concat(log)) >= STATE_SIZE + SEGMENT_SIZE then
  local stored, first = call('GET', KEYS[1]), STATE_SIZE + 1
  while first + SEGMENT_SIZE - 1 <= #stored do
    call('RPUSH', KEYS[2], stored:sub(first, first + SEGMENT_SIZE - 1))
    first, tail_start = first + SEGMENT_SIZE, tail_start + SEGMENT_SIZE
  end
  call('SET', KEYS[1], pack(STATE, cells, members, tail_start) .. stored:sub(first))
  local most = LEAST_SEGMENTS + math.floor(members * LOG_BYTES_PER_MEMBER / SEGMENT_SIZE)
  call('LTRIM', KEYS[2], -most, -1)
end
return results

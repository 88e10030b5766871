#!lua
-- Applies writes to one partition.
--
-- KEYS: those of header.lua, each write's cell, then in the writes' order the request keys and the
--       metadata keys of those that have them, and last their sequence's, if any.
-- ARGV: a header, each write's member and proposed score, then the metadata of those that have it.
--       The header goes on: seconds to keep a request key:2, the period:8, whom the log is for:1
--       (0: nobody, 1: a snapshot, 2: rollups too), 1 if the writes are of a sequence:1, and each
--       write's operation plus its flags:1. A sequence adds a last argument: the first and the last
--       write's position:6, and seconds to keep its key:4.
-- If the sequence has reached the first write, it does nothing, and returns that position as text.
-- Otherwise: the member count, then for each write the score before (or 0) and the outcome: a new
-- score, the period of the write that it repeats, or one of these. On a live board there follow the
-- ranks before and after, and the total, if they were wanted.
local UNCHANGED, AS_PROPOSED, OVERFLOW, REFUSED, CLOSED = 0, 1, 2, 3, 4
local ADD, BEST, SET_UNLESS_OLDER, REFUSE = 0, 1, 3, 4
local HAS_REQUEST, HAS_METADATA, WANTS_RANK = 8, 16, 32

--#include "services/ranking/store/header.lua"

local call, pack = redis.call, struct.pack
local KEYS, ARGV = KEYS, ARGV
local request_seconds, period, logging, sequenced, first_flags =
  struct.unpack('>I2c8BB', ARGV[1], header_end)

local function add(upper, lower)
  if lower >= WORD then
    upper, lower = upper + 1, lower - WORD
  end
  return upper >= -HALF_WORD and upper < HALF_WORD and upper, lower
end

-- Also returns true if the write lost to the row that is there, so that its metadata does too.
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
      return OVERFLOW, true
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
  if (operation == BEST and (gain == 0 and sub_gain * sub_direction or gain * direction) <= 0)
    or (operation == SET_UNLESS_OLDER and new_time < time) then
    return UNCHANGED, true
  end
  return gain == 0 and sub_gain == 0 and UNCHANGED or AS_PROPOSED
end

local state = partition.read()
if state.cells ~= assumed_cells then
  return (struct.unpack('>I4', state.cells))
end

if sequenced == 1 then
  local first, last, seconds = struct.unpack('>I6I6I4', ARGV[#ARGV])
  local furthest = call('GET', KEYS[#KEYS])
  if furthest and tonumber(furthest) >= first then
    return furthest
  end
  if not state.closed then
    call('SET', KEYS[#KEYS], last, 'EX', seconds)
  end
end

local all_flags = ARGV[1]:sub(first_flags)
local extra_key, extra_argument = fixed_keys + #all_flags, 1 + 2 * #all_flags
local results, filled = { 0, 0, 0 }, 1
local log, log_size = { '', '', '' }, 0
local members, has_bans, total, newcomer = state.members, nil, nil, false

local function is_banned(member)
  if has_bans == nil then
    has_bans = call('EXISTS', KEYS[3]) == 1
  end
  return has_bans and call('SISMEMBER', KEYS[3], member) == 1
end

local function decide(flags, before, proposed)
  local operation = flags % HAS_REQUEST
  local outcome, lost = AS_PROPOSED, false
  if operation == REFUSE or state.closed then
    outcome, lost = operation == REFUSE and REFUSED or CLOSED, true
  elseif before then
    outcome, lost = apply(operation, before, proposed)
  end
  if flags % HAS_METADATA >= HAS_REQUEST then
    extra_key = extra_key + 1
    local earlier
    if lost and outcome ~= UNCHANGED then
      earlier = call('GET', KEYS[extra_key])
    else
      earlier = call('SET', KEYS[extra_key], period, 'NX', 'GET', 'EX', request_seconds)
    end
    if earlier then
      return earlier, false, true
    end
  end
  if outcome == AS_PROPOSED then
    return outcome, proposed
  end
  return outcome, not lost and outcome ~= UNCHANGED and outcome, lost
end

local function reorder(member, before, after, wants_rank)
  local old = is_ranked(before) and order.row(member, before)
  local new = is_ranked(after) and order.row(member, after)
  local old_rank = wants_rank and old and order.rank(old) or 0
  if new then
    order.add(new)
  end
  if new and old then
    order.remove(old)
  elseif new and total then
    total = total + 1
  end
  total = total or wants_rank and call('ZCARD', KEYS[4])
  results[filled + 1] = old_rank
  results[filled + 2] = wants_rank and new and order.rank(new) or old_rank
  results[filled + 3], filled = wants_rank and total or -1, filled + 3
end

for i = 1, #all_flags do
  local cell, member, after = KEYS[fixed_keys + i], ARGV[2 * i], ARGV[2 * i + 1]
  local flags = all_flags:byte(i)
  local before, outcome, lost = false, AS_PROPOSED, false
  -- Newcomers come in runs, as in an import, and for one of them this single command does it all.
  if newcomer and flags < REFUSE and call('HSETNX', cell, member, after) == 1 then
    members = members + 1
  else
    before = call('HGET', cell, member)
    outcome, after, lost = decide(flags, before, after)
    if after and (before and #before % 2 == 0 or not before and is_banned(member)) then
      after = after .. 'h'
      outcome = after
    end
    members = members + (after and call('HSET', cell, member, after) or 0)
    newcomer = after and not before and not has_bans
  end
  if flags % WANTS_RANK >= HAS_METADATA then
    extra_key, extra_argument = extra_key + 1, extra_argument + 1
    if not lost then
      call('HSET', KEYS[extra_key], member, ARGV[extra_argument])
    end
  end
  if after then
    local size = #after == 13 and '\13' or string.char(#after)
    log[log_size + 1], log[log_size + 2], log[log_size + 3] = member, size, after
    log_size = log_size + 3
  end
  results[filled + 1], results[filled + 2], filled = before or 0, outcome, filled + 2
  if order then
    reorder(member, before, after, flags >= WANTS_RANK and not state.closed)
  end
end
results[1] = members
if log_size == 0 then
  return results
end

if members ~= state.members or state.is_new then
  state.members = members
  partition.save(state)
end
if logging > 0 then
  partition.log(state, table.concat(log), stamp, share, logging == 2)
elseif not state.unlogged then
  partition.empty_log(state, stamp)
end
return results

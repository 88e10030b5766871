-- What the scripts on rows share. The layout is in score_layout.h.
--
-- KEYS begin: the partition, its log's segments, the bans; on a live board, the order, the classes.
-- ARGV[1] begins: the cell count that the keys assume:4, a new stamp:8, the score's and the
-- subscore's direction:1 each (1: higher is better, or -1), the tie rule of a live board or 0:1,
-- the partition's share of the board in sixteenths:1. It is packed, because each argument costs as
-- much as a field of a write.
--
-- Such a script returns the true cell count, and does nothing, if the assumed one is wrong.
--#include "services/ranking/store/partition.lua"

local assumed_cells, stamp, direction, sub_direction, live_ties, share, header_end =
  struct.unpack('>c4c8i1i1BB', ARGV[1])
local fixed_keys = live_ties > 0 and 5 or 3

-- Lua's numbers are doubles, so an int64 is a signed upper and an unsigned lower half.
local WORD, HALF_WORD = 4294967296, 2147483648

local function decode(stored)
  if #stored > 14 then
    return struct.unpack('>i6i4I4i4I4', stored, 4)
  end
  local time, score = struct.unpack('>i6i4', stored, 4)
  if score < 0 then
    return time, -1, score + WORD, 0, 0
  end
  return time, 0, score, 0, 0
end

local function is_ranked(stored)
  return stored and #stored % 2 == 1
end

local order = live_ties > 0 and {}
if order then
  local ORDINAL, DENSE, CLASS_SIZE = 1, 3, 16

  local function flip(upper, lower, sign)
    if sign > 0 then
      return HALF_WORD - 1 - upper, WORD - 1 - lower
    end
    return upper + HALF_WORD, lower
  end

  function order.row(member, stored)
    local time, upper, lower, sub_upper, sub_lower = decode(stored)
    local time_upper = math.floor(time / WORD)
    upper, lower = flip(upper, lower, direction)
    sub_upper, sub_lower = flip(sub_upper, sub_lower, sub_direction)
    return struct.pack('>I4I4I4I4I4I4c0', upper, lower, sub_upper, sub_lower,
      time_upper + HALF_WORD, time - time_upper * WORD, member)
  end

  function order.before(bound)
    return redis.call('ZLEXCOUNT', KEYS[4], '-', '(' .. bound)
  end

  -- The position may be left out.
  function order.rank(row, position)
    if live_ties == ORDINAL then
      return 1 + (position or redis.call('ZRANK', KEYS[4], row))
    end
    local class = row:sub(1, CLASS_SIZE)
    return 1 + (live_ties == DENSE and redis.call('ZRANK', KEYS[5], class) or order.before(class))
  end

  function order.add(row)
    redis.call('ZADD', KEYS[4], '0', row)
    if live_ties == DENSE then
      redis.call('ZADD', KEYS[5], '0', row:sub(1, CLASS_SIZE))
    end
  end

  function order.remove(row)
    redis.call('ZREM', KEYS[4], row)
    if live_ties == DENSE then
      local class = row:sub(1, CLASS_SIZE)
      local first = redis.call('ZRANGEBYLEX', KEYS[4], '[' .. class, '+', 'LIMIT', '0', '1')[1]
      if not first or first:sub(1, CLASS_SIZE) ~= class then
        redis.call('ZREM', KEYS[5], class)
      end
    end
  end
end

-- A partition's state and log, which are KEYS[1] and KEYS[2]. See score_layout.h.
local partition = {
  STATE_SIZE = 16,
  -- With a list's own bytes, a segment just fits one of the allocator's size classes.
  SEGMENT_SIZE = 16000,
}

do
  local STATE, NEW_STATE = '>c4I4BI7', '\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0\0'
  local CLOSED, HOLDS_REMOVED, UNLOGGED = 1, 2, 4
  -- A log that is longer than this would take longer to publish than the whole board.
  local LOG_BYTES_PER_MEMBER = 4
  -- For each sixteenth of the board.
  local LEAST_SEGMENTS, LEAST_SHARED_SEGMENTS = 2, 32

  -- `holds_removed` says that the log, or what was built from it, may have the id of a removed row,
  -- and `unlogged` that no cursor has been taken since the log was last emptied.
  function partition.read(stored)
    stored = stored or redis.call('GETRANGE', KEYS[1], '0', '15')
    local cells, members, flags, tail_start =
      struct.unpack(STATE, stored ~= '' and stored or NEW_STATE)
    return { cells = cells, members = members, tail_start = tail_start, is_new = stored == '',
      closed = flags % 2 == CLOSED, holds_removed = flags % 4 >= HOLDS_REMOVED,
      unlogged = flags >= UNLOGGED }
  end

  -- With a tail, it replaces the old one.
  function partition.save(state, tail)
    local flags = (state.closed and CLOSED or 0) + (state.holds_removed and HOLDS_REMOVED or 0)
      + (state.unlogged and UNLOGGED or 0)
    local stored = struct.pack(STATE, state.cells, state.members, flags, state.tail_start)
    if tail then
      redis.call('SET', KEYS[1], stored .. tail)
    else
      redis.call('SETRANGE', KEYS[1], '0', stored)
    end
  end

  -- The state must have been saved. A log that rollups share is longer, and its segments go an
  -- hour after the last is added.
  function partition.log(state, records, stamp, share, shared)
    local size, first = partition.SEGMENT_SIZE, partition.STATE_SIZE + 1
    if redis.call('APPEND', KEYS[1], records .. '\8' .. stamp) < first - 1 + size then
      return
    end
    local stored = redis.call('GET', KEYS[1])
    while first + size - 1 <= #stored do
      redis.call('RPUSH', KEYS[2], stored:sub(first, first + size - 1))
      first, state.tail_start = first + size, state.tail_start + size
    end
    partition.save(state, stored:sub(first))
    local most = math.floor(state.members * LOG_BYTES_PER_MEMBER / size)
    local least = share * (shared and LEAST_SHARED_SEGMENTS or LEAST_SEGMENTS)
    redis.call('LTRIM', KEYS[2], -most - least, -1)
    redis.call(unpack(shared and { 'EXPIRE', KEYS[2], 3600 } or { 'PERSIST', KEYS[2] }))
  end

  -- Saves the state. Every cursor is lost.
  function partition.empty_log(state, stamp)
    state.tail_start = state.tail_start + redis.call('STRLEN', KEYS[1]) + 1
    state.holds_removed, state.unlogged = false, true
    partition.save(state, '\8' .. stamp)
    redis.call('UNLINK', KEYS[2])
  end
end

-- For the scripts that take edges. See edge.h.
local edge = {
  FOLLOW = 0,
  GONE = from_c('services/feed/graph/seats.h', 'SEAT_TARGET_GONE'),
  BLOCKED = from_c('services/feed/graph/seats.h', 'SEAT_BLOCKED'),
  TOO_MANY = from_c('services/feed/graph/seats.h', 'SEAT_TOO_MANY'),
  CHANGING = from_c('services/feed/graph/seats.h', 'SEAT_TARGET_CHANGING'),
  LEFT = from_c('services/feed/graph/seats.h', 'SEAT_LEFT'),
}

-- Returns its relation, its target's number and its seat together, the user's id and the target's.
function edge.read(encoded)
  local relation, place, user, target_at = struct.unpack('>xBc11s', encoded)
  return relation, place, user, encoded:sub(target_at)
end

-- The chore that has the edge's seat taken, or given up.
function edge.chore(sign, relation, place, user, target)
  return sign .. struct.pack('>Bc11s', relation, place, user) .. target
end

function edge.seat(place)
  return (struct.unpack('>I5', place, 7))
end

-- For the scripts that take edges. See edge.h.
local edge = { FOLLOW = 0, GONE = -1, BLOCKED = -2, TOO_MANY = -3, CHANGING = -4, LEFT = -5 }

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

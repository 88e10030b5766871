-- For the scripts that write in a user's own slot. See keys.h and inbox.h.
local MOST_UNREAD_NOTES = 512

-- A time in microseconds that is later than any this user was given before.
local function next_stamp(user, now)
  local stamp = math.max(now, (redis.call('HGET', user, 'clock') or 0) + 1)
  redis.call('HSET', user, 'clock', stamp)
  return struct.pack('>I7', stamp)
end

-- Nothing compacts the inbox of a user who only writes, so it is dropped when it gets long.
local function add_to_inbox(inbox, element)
  if redis.call('RPUSHX', inbox, element) > MOST_UNREAD_NOTES then
    redis.call('UNLINK', inbox)
  end
end

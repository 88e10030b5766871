-- For the scripts that write in a user's own slot. See inbox/inbox.h.
local MOST_UNREAD_NOTES = 512

-- Nothing compacts the inbox of a user who only writes, so it is dropped when it gets long.
local function add_to_inbox(inbox, element)
  if redis.call('RPUSHX', inbox, element) > MOST_UNREAD_NOTES then
    redis.call('UNLINK', inbox)
  end
end

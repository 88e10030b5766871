-- An author's newest stamps. See keys.h.
local newest = {
  STAMPS = from_c('services/feed/keys.h', 'NEWEST_STAMPS'),
  STAMP_SIZE = from_c('services/feed/ref.h', 'STAMP_SIZE'),
}

function newest.rebuild(key, timeline)
  local stamps = redis.call('ZREVRANGE', timeline, 0, newest.STAMPS - 1)
  redis.call('SET', key, table.concat(stamps))
end

-- The stamps must be in order, and newer than any other.
function newest.prepend(key, stamps)
  local all = stamps .. (redis.call('GET', key) or '')
  redis.call('SET', key, all:sub(1, newest.STAMPS * newest.STAMP_SIZE))
end

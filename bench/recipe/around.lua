#!lua flags=no-writes
-- KEYS: the board.
-- ARGV: the member, how many rows.
-- Returns the first row's position, and the rows.
local position = redis.call('ZREVRANK', KEYS[1], ARGV[1])
if not position then
  return false
end
local first = math.max(position - math.floor((ARGV[2] - 1) / 2), 0)
return { first, redis.call('ZREVRANGE', KEYS[1], first, first + ARGV[2] - 1, 'WITHSCORES') }

#!lua
-- KEYS: the snapshot's hash. See orders.h.
-- ARGV: 1 for a full build.
-- Returns a ticket.
local ticket = redis.call('HINCRBY', KEYS[1], 'asked', 1)
if ARGV[1] == '1' then
  redis.call('HSET', KEYS[1], 'full', ticket)
end
return ticket

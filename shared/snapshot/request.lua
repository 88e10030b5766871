#!lua flags=allow-oom
-- KEYS: the snapshot's hash. See requests.h.
-- ARGV: a field, and its value; for 'asked', the kind of request.
-- Returns a ticket, for 'asked'.
local snapshot, field, value = KEYS[1], ARGV[1], ARGV[2]
if field == 'erasing' then
  value = (redis.call('HGET', snapshot, field) or '') .. value
end
if field ~= 'asked' then
  redis.call('HSET', snapshot, field, value)
  return 0
end
local ticket = redis.call('HINCRBY', snapshot, field, 1)
if value ~= 'r' then
  redis.call('HSET', snapshot, value == 'f' and 'full' or 'closing', ticket)
end
return ticket

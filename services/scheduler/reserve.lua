#!lua
-- Puts a base that is being built in the ledger, or extends its time there. See ledger.h.
--
-- KEYS: the ledger.
-- ARGV: the base, how many chunks it may have, microseconds to keep it, 1 if it is new.
-- Returns 0 if the base was given up for dead; it is then due for removal again.
--#include "shared/redis/clock.lua"

local entry = redis.call('HGET', KEYS[1], ARGV[1])
local alive = ARGV[4] == '1' or (entry and struct.unpack('>B', entry) == 1)
local due = now_us() + (alive and ARGV[3] or 0)
redis.call('HSET', KEYS[1], ARGV[1], struct.pack('>BI8I4', alive and 1 or 0, due, ARGV[2]))
return alive and 1 or 0

#!lua flags=allow-oom
-- Deletes what is left of a partition once its cells are gone. For a little while it stays closed,
-- so that a write which is still on its way leaves nothing.
--
-- KEYS: the partition, then its other keys.
--#include "services/ranking/store/partition.lua"

local state = partition.read('')
state.closed = true
partition.save(state, '')
redis.call('EXPIRE', KEYS[1], 10)
redis.call('UNLINK', unpack(KEYS, 2))

#!lua flags=allow-oom
-- Deletes a snapshot's records, and makes all its bases due for removal.
--
-- KEYS: the ledger, then the other keys of the shelf.
--#include "services/scheduler/ledger.lua"

local entries = redis.call('HGETALL', KEYS[1])
for i = 1, #entries, 2 do
  local entry = ledger.read(entries[i + 1])
  entry.is_published, entry.is_building, entry.due = false, false, now_us()
  ledger.write(KEYS[1], entries[i], entry)
end
redis.call('UNLINK', unpack(KEYS, 2))

#!lua flags=no-writes
-- KEYS: those of recent.lua.
-- ARGV: the list's id.
-- Returns the items, each with its time.
--#include "services/ranking/members/recent.lua"

return recent.items(select(2, recent.settings()))

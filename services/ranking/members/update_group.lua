#!lua flags=allow-oom
-- Changes or deletes a group. See groups.h.
--
-- KEYS: the group, its index.
-- ARGV: its id, the most members it may have, then the ids to add and those to remove, each
--       followed by a NUL. Without those two it is deleted.
-- Returns the member count, or -1 if there would be too many, or -2 if there is no such group.
local PER_COMMAND = 1000

-- Runs the command on each slice of the items, and returns the replies' sum if they are arrays.
local function in_slices(command, key, items)
  local sum = 0
  for first = 1, #items, PER_COMMAND do
    local last = math.min(first + PER_COMMAND - 1, #items)
    local reply = redis.call(command, key, unpack(items, first, last))
    for _, number in ipairs(type(reply) == 'table' and reply or {}) do
      sum = sum + number
    end
  end
  return sum
end

local function split(packed)
  local ids = {}
  for id in packed:gmatch('[^%z]+') do
    ids[#ids + 1] = id
  end
  return ids
end

local function index_entries(ids, with_scores)
  local entries = {}
  for _, id in ipairs(ids) do
    entries[#entries + 1] = with_scores and '0' or nil
    entries[#entries + 1] = id .. '\0' .. ARGV[1]
  end
  return entries
end

local size = redis.call('SCARD', KEYS[1])
if not ARGV[3] then
  in_slices('ZREM', KEYS[2], index_entries(redis.call('SMEMBERS', KEYS[1])))
  redis.call('UNLINK', KEYS[1])
  return size > 0 and 0 or -2
end

local added, removed = split(ARGV[3]), split(ARGV[4])
local count = math.max(size - 1, 0) + #added - in_slices('SMISMEMBER', KEYS[1], added)
  - in_slices('SMISMEMBER', KEYS[1], removed)
if count > tonumber(ARGV[2]) then
  return -1
end
if #added > 0 or #removed == 0 then
  redis.call('SADD', KEYS[1], '')
end
in_slices('SADD', KEYS[1], added)
in_slices('ZADD', KEYS[2], index_entries(added, true))
in_slices('SREM', KEYS[1], removed)
in_slices('ZREM', KEYS[2], index_entries(removed))
return count

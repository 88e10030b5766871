std = 'lua51'
max_line_length = 100
read_globals = { 'redis', 'struct', 'KEYS', 'ARGV', 'from_c' }

-- These files are pasted into others by an --#include line, which luacheck does not follow.
local included = {
  ['shared/redis/clock.lua'] = { 'now_us' },
  ['shared/job/job.lua'] = { 'job' },
  ['services/ranking/store/partition.lua'] = { 'partition' },
  ['services/ranking/store/header.lua'] = { 'assumed_cells', 'stamp', 'share', 'direction',
    'sub_direction', 'header_end', 'fixed_keys', 'WORD', 'HALF_WORD', 'decode', 'is_ranked',
    'order' },
  ['services/ranking/members/recent.lua'] = { 'recent' },
  ['services/scheduler/ledger.lua'] = { 'ledger' },
  ['services/feed/note.lua'] = { 'add_to_inbox' },
  ['services/feed/graph/edge.lua'] = { 'edge' },
  ['services/feed/posts/newest.lua'] = { 'newest' },
}
for path, names in pairs(included) do
  files[path] = { ignore = { '211', '241' } }
  for _, name in ipairs(names) do
    table.insert(read_globals, name)
  end
end

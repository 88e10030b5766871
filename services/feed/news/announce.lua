#!lua flags=allow-oom
-- See bulletin.h.
--
-- KEYS: the bulletin, the pull authors.
-- ARGV: about how many entries to keep, the authors to add, those to remove, and then the entries.
local AUTHOR_SIZE = from_c('services/feed/keys.h', 'AUTHOR_SIZE')

for i, command in ipairs({ 'SADD', 'SREM' }) do
  local authors = ARGV[1 + i]
  for at = 1, #authors, AUTHOR_SIZE do
    redis.call(command, KEYS[2], authors:sub(at, at + AUTHOR_SIZE - 1))
  end
end
for i = 4, #ARGV do
  redis.call('XADD', KEYS[1], 'MAXLEN', '~', ARGV[1], '*', '', ARGV[i])
end

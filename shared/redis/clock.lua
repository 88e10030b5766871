-- Redis's own clock, so that replicas need not agree on the time. A double holds it exactly.
local function now_us()
  local time = redis.call('TIME')
  return time[1] * 1000000 + time[2]
end

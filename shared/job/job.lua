-- For the scripts that record and lease jobs. See job.h.
local job = { LEASE_US = 3000000, MOST_REMEMBERED = 4096 }

function job.add(jobs, id, now)
  redis.call('ZADD', jobs, now, id)
end

function job.hold(leases, id, now, cursor, holder)
  redis.call('HSET', leases, id, struct.pack('>I8c8c8', now + job.LEASE_US, cursor, holder))
end

function job.remember(done, id, now, window_ms)
  redis.call('ZADD', done, now, id)
  redis.call('ZREMRANGEBYSCORE', done, '-inf', now - 1000 * window_ms)
  redis.call('ZREMRANGEBYRANK', done, 0, -1 - job.MOST_REMEMBERED)
  redis.call('PEXPIRE', done, window_ms)
end

-- For the scripts that record and lease jobs. See job.h.
local job = { LEASE_US = 3000000 }

function job.add(jobs, id, now)
  redis.call('ZADD', jobs, now, id)
end

function job.hold(leases, id, now, cursor, holder)
  redis.call('HSET', leases, id, struct.pack('>I8c8c8', now + job.LEASE_US, cursor, holder))
end

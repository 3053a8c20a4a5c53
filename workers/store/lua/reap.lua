#!lua flags=allow-oom
-- The holders of the worker's live processes follow the named arguments. Returns the jobs queued in its lane.
local lane, worker, presence, may_expire, most_attempts, error = unpack(ARGV, 1, 6)
local time, alive = now(), {}
for index = 7, #ARGV do
  alive[ARGV[index]] = true
end

local leases = redis.call('ZRANGE', key('leases'), 0, -1, 'WITHSCORES')
for index = 1, #leases, 2 do
  local id = leases[index]
  local holder, attempts, its_lane = unpack(redis.call('HMGET', key('record', id), 'holder', 'attempts', 'lane'))
  local died = holder:sub(1, #worker) == worker and not alive[holder]
  if died or (may_expire == '1' and tonumber(leases[index + 1]) < time) then
    count('lost', its_lane)
    if tonumber(attempts) >= tonumber(most_attempts) then
      conclude(id, 'failed', error)
    else
      withdraw(id)
      enqueue(id, its_lane, true)
    end
  end
end

for _, id in ipairs(redis.call('ZRANGEBYSCORE', key('expiring'), 0, time, 'LIMIT', 0, 500)) do
  erase(id)
end

redis.call('ZADD', key('workers', lane), time + presence, worker)
redis.call('ZREMRANGEBYSCORE', key('workers', lane), 0, time)
return tonumber(redis.call('HGET', key('queued'), lane)) or 0

#!lua flags=allow-oom
local owner, id = unpack(ARGV)
local job = redis.call('HMGET', key('record', id), 'owner', 'status')
if job[1] == owner and (job[2] == 'queued' or job[2] == 'running') then
  conclude(id, 'cancelled', 'null')
end

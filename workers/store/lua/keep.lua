#!lua flags=allow-oom
local id, fence, lease, progress = unpack(ARGV)
if not holds(id, fence) then
  return 0
end
redis.call('ZADD', key('leases'), now() + lease, id)
if progress ~= '' and progress ~= redis.call('HGET', key('record', id), 'progress') then
  update(id, 'progress', progress)
end
return jobs_on_machine(id)

#!lua flags=allow-oom
local id, fence, lane = unpack(ARGV)
if holds(id, fence) then
  withdraw(id)
  redis.call('HINCRBY', key('record', id), 'attempts', -1)
  enqueue(id, lane, true)
end

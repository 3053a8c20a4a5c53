#!lua flags=allow-oom
local owner, id = unpack(ARGV)
if redis.call('HGET', key('record', id), 'owner') ~= owner then
  return 0
end
erase(id)
return 1

#!lua flags=allow-oom
local owner, id, is_shared = unpack(ARGV)
if redis.call('HGET', key('record', id), 'owner') == owner then
  share(id, is_shared == '1')
end

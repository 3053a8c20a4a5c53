#!lua flags=allow-oom
-- Returns some of the owner's unfinished jobs that need the record; if there are none, it is gone.
local owner, id = unpack(ARGV)
local needing = {}
if redis.call('HGET', key('record', id), 'owner') == owner then
  needing = redis.call('SRANDMEMBER', key('needed', id), 5)
  if #needing == 0 then
    erase(id)
  end
end
return needing

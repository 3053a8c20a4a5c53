#!lua
-- Returns the id of the job that stands for this request, or nothing if the idempotency key was for another.
local owner, id, kind, request, lane, lifetime, idempotency, fingerprint = unpack(ARGV)
if idempotency ~= '' then
  local first = redis.call('HGET', key('idempotency', owner), idempotency)
  if first then
    return redis.call('HGET', key('record', first), 'fingerprint') == fingerprint and first
  end
  redis.call('HSET', key('idempotency', owner), idempotency, id)
end
register(owner, 'jobs', id)
update(id, 'kind', kind, 'request', request, 'attempts', 0, 'created_at', now(),
  'lifetime', lifetime, 'idempotency', idempotency, 'fingerprint', fingerprint)
enqueue(id, lane, false)
return id

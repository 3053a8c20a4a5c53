#!lua flags=allow-oom
-- The lanes follow the user. Their unfinished jobs are cancelled, so that they hold no slot.
local owner = ARGV[1]
redis.call('HSET', key('account', owner), 'disabled', 1)
local function cancel(jobs)
  for _, id in ipairs(redis.call('ZRANGE', jobs, 0, -1)) do
    if redis.call('HGET', key('record', id), 'owner') == owner then
      conclude(id, 'cancelled', 'null')
    end
  end
end
cancel(key('leases'))
for index = 2, #ARGV do
  cancel(key('queue', ARGV[index], owner))
end

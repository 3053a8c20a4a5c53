#!lua
-- The account's fields follow the named arguments.
local name, id, token_digest, token = unpack(ARGV, 1, 4)
if redis.call('HSETNX', key('users'), name, id) == 0 then
  return 0
end
redis.call('HSET', key('account', id), unpack(ARGV, 5))
redis.call('HSET', key('tokens'), token_digest, token)
return 1

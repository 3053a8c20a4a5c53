#!lua
local name, token_digest, user = unpack(ARGV)
if redis.call('HSETNX', key('users'), name, user) == 0 then
  return 0
end
redis.call('HSET', key('tokens'), token_digest, name)
return 1

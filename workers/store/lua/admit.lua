#!lua flags=no-writes
-- The token's entry and then its user's account; with no digest, the administrator's. Nothing for an unknown token.
local digest, administrator = unpack(ARGV)
local entry = digest == '' and '{"user":"' .. administrator .. '"}' or redis.call('HGET', key('tokens'), digest)
return entry and {entry, unpack(redis.call('HGETALL', key('account', entry:match('^{"user":"(.-)"'))))}

#!lua flags=allow-oom
-- The user who filled the storage must be stoppable while it is full.
redis.call('HSET', unpack(ARGV))

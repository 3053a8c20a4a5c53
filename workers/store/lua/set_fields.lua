#!lua flags=allow-oom
-- Limits and tokens must be manageable while the storage is full, to get it emptied.
redis.call('HSET', unpack(ARGV))

#!lua flags=allow-oom
-- A queued job must come to an end even while Redis is full.
redis.call('LPUSH', unpack(ARGV))

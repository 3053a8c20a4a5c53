#!lua flags=allow-oom
-- Celery's own publishing is refused while Redis is full, and a queued job must still come to an end.
redis.call('LPUSH', unpack(ARGV))

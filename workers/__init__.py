"""Everything about a job: its kinds, its place in Redis, and the processes that run it."""

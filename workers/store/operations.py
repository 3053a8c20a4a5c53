"""What the administrator and their monitoring can see of the whole installation."""

from typing import Any

from workers.store.connection import PREFIX, Connection
from workers.store.queue import Lane, Queue
from workers.store.records import Collection
from workers.store.users import Users


class Operations:
    def __init__(self, connection: Connection, users: Users, queue: Queue) -> None:
        self._connection, self._users, self._queue = connection, users, queue

    def status(self) -> dict[str, Any]:
        """Nothing of what the jobs ask or answer."""
        names = {user_id: name for name, user_id in self._users.ids().items()}
        lanes: dict[str, dict[str, Any]] = {}
        with self._connection.client() as client:
            for lane in Lane:
                waiting = [owner.decode() for owner in client.zrange(f"{PREFIX}waiting:{lane}", 0, -1)]
                queued = {
                    names.get(owner, owner): client.zcard(f"{PREFIX}queue:{lane}:{owner}")
                    for owner in waiting
                }
                lanes[lane.value] = {"workers": self._queue.workers(lane), "queued": queued, "running": []}
            for job_id in (own.decode() for own in client.zrange(f"{PREFIX}leases", 0, -1)):
                fields = client.hmget(Collection.JOBS.key(job_id), "lane", "kind", "owner", "holder")
                if all(fields):
                    its_lane, kind, owner, holder = (field.decode() for field in fields)
                    job = {"id": job_id, "kind": kind, "user": names.get(owner, owner), "process": holder}
                    lanes[its_lane]["running"].append(job)
            memory = client.info("memory")
        return {
            "lanes": lanes,
            "storage": {"used_bytes": memory["used_memory"], "limit_bytes": memory["maxmemory"] or None},
        }

    def tallies(self) -> dict[tuple[str, ...], float]:
        """What the scripts have counted, by metric and labels. For a histogram, the last is a bucket or "sum"."""
        with self._connection.client() as client:
            return {
                tuple(field.decode().split(":")): float(value)
                for field, value in client.hgetall(f"{PREFIX}metrics").items()
            }

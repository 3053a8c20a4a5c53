"""A job as workers see it: claimed, kept, and then finished, handed back or reaped."""

import base64
import secrets
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import orjson

from engine.errors import BayesdError
from workers.store import contents
from workers.store.connection import PREFIX, Connection
from workers.store.records import Draft, Part

LEASE_SECONDS = 10.0
PRESENCE_SECONDS = 5
MOST_ATTEMPTS = 3
WAKE_TASK = "bayesd.wake"

_LOST = BayesdError(
    f"The process running this job died {MOST_ATTEMPTS} times, most likely for want of memory. "
    "Ask a smaller question, or give the workers more memory.",
    "worker_lost",
)


class Lane(StrEnum):
    QUICK = "quick"
    LONG = "long"

    @property
    def wake_ups(self) -> str:
        """The Celery queue of this lane, which is a Redis list of the same name."""
        return f"{PREFIX}wake:{self}"

    def wake_up(self) -> bytes:
        """A message for that queue, in version 2 of Celery's protocol.

        Scripts push it, so that it shares a submission's one write to disk, and is sent even when Redis is full.
        """
        identity = secrets.token_hex(16)
        delivery = {"exchange": "", "routing_key": self.wake_ups}
        return orjson.dumps(
            {
                "body": base64.b64encode(b"[[], {}, {}]").decode(),
                "content-type": "application/json",
                "content-encoding": "utf-8",
                "headers": {"task": WAKE_TASK, "id": identity},
                "properties": {
                    "body_encoding": "base64",
                    "delivery_tag": identity,
                    "delivery_info": delivery,
                },
            }
        )


class Claim(NamedTuple):
    id: str
    owner: str
    kind: str
    request: dict[str, Any]
    lane: Lane
    fence: str  # only the latest claim's fence can change the job
    jobs_on_machine: int


class Queue:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def claim(self, lane: Lane, worker: str, process: int) -> Claim | None:
        fence = secrets.token_hex(8)
        job = self._connection.run("claim", lane.value, _holder(worker, process), fence, LEASE_SECONDS * 1000)
        if job is None:
            return None
        job_id, owner, jobs, kind, request = job
        return Claim(job_id.decode(), owner.decode(), kind.decode(), orjson.loads(request), lane, fence, jobs)

    def keep(self, claim: Claim, progress: dict[str, Any] | None) -> int:
        """Renew the lease, and count the jobs on this machine. 0 if this one is no longer ours."""
        shown = orjson.dumps(progress, option=orjson.OPT_SERIALIZE_NUMPY) if progress else ""
        return int(self._connection.run("keep", claim.id, claim.fence, LEASE_SECONDS * 1000, shown))

    def succeed(
        self,
        claim: Claim,
        seconds: float,
        result: bytes,
        created: Sequence[Draft] = (),
        parts: Mapping[Part, bytes] | None = None,
    ) -> None:
        with contents.staging(self._connection) as stage:
            arguments: list[Any] = [*stage(result), len(parts or ())]
            for part, content in (parts or {}).items():
                arguments += [part.value, *stage(content)]
            for draft in created:
                arguments += draft.staged(stage)
            contents.require_commit(
                self._connection.run("succeed", claim.id, claim.fence, seconds, *arguments)
            )

    def fail(self, claim: Claim, seconds: float, error: BayesdError) -> None:
        self._connection.run("fail", claim.id, claim.fence, seconds, _error_json(error))

    def hand_back(self, claim: Claim, lane: Lane) -> None:
        """Put the job at the head of its owner's queue in `lane`, with no attempt spent."""
        self._connection.run("hand_back", claim.id, claim.fence, lane.value)

    def reap(self, lane: Lane, worker: str, processes: Iterable[int]) -> int:
        """Requeue the jobs of dead processes, drop expired jobs, and note that this worker is present.

        Returns how many of the lane's queued jobs have no wake-up.
        """
        # Nobody could renew a lease while Redis was down.
        may_expire = self._connection.uptime() >= LEASE_SECONDS
        holders = [_holder(worker, process) for process in processes]
        queued = self._connection.run(
            "reap",
            lane.value,
            worker,
            PRESENCE_SECONDS * 1000,
            int(may_expire),
            MOST_ATTEMPTS,
            _error_json(_LOST),
            *holders,
        )
        with self._connection.client() as client:
            return int(max(0, queued - client.llen(lane.wake_ups)))

    def announce(self, lane: Lane, jobs: int) -> None:
        if jobs:
            self._connection.run("wake", lane.wake_ups, *(lane.wake_up() for _ in range(jobs)))

    def leave(self, lane: Lane, worker: str) -> None:
        with self._connection.client() as client:
            client.zrem(f"{PREFIX}workers:{lane}", worker)

    def workers(self, lane: Lane) -> list[str]:
        """Those that have reaped within the last few seconds."""
        with self._connection.client() as client:
            present = client.zrangebyscore(f"{PREFIX}workers:{lane}", client.time()[0] * 1000, "+inf")
        return [worker.decode() for worker in present]


def _holder(worker: str, process: int) -> str:
    return f"{worker}/{process}"


def _error_json(error: BayesdError) -> bytes:
    return orjson.dumps({"code": error.code, "detail": error.detail})

"""Waiting for jobs to end, with one subscription for all the waiters in a process."""

import contextlib
import threading
import time
from collections.abc import Iterator

from workers.store.connection import PREFIX, Connection
from workers.store.errors import Unavailable

RECONNECT_SECONDS = 0.5


class Endings:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._waiters: dict[threading.Event, str] = {}
        self._lock = threading.Lock()
        self._listening = False

    @contextlib.contextmanager
    def watch(self, job_id: str) -> Iterator[threading.Event]:
        """An event that is set when the job may have ended. Enter first and read the job second."""
        event = threading.Event()
        with self._lock:
            self._waiters[event] = job_id
            if not self._listening:
                self._listening = True
                threading.Thread(target=self._listen, daemon=True).start()
        try:
            yield event
        finally:
            with self._lock:
                del self._waiters[event]

    def _listen(self) -> None:
        while True:
            with (
                contextlib.suppress(Unavailable),
                self._connection.client() as client,
                client.pubsub() as feed,
            ):
                feed.subscribe(f"{PREFIX}ended")
                while True:
                    if message := feed.get_message(timeout=60):
                        # Any job may have ended before the subscription was confirmed.
                        self._wake(message["data"].decode() if message["type"] == "message" else None)
            time.sleep(RECONNECT_SECONDS)

    def _wake(self, ended: str | None) -> None:
        with self._lock:
            for event, job_id in self._waiters.items():
                if ended in (job_id, None):
                    event.set()

"""Large values, moved a chunk at a time so that no single command stalls Redis for everyone else."""

import contextlib
import secrets
from collections.abc import Callable, Iterator
from typing import NamedTuple

from workers.store.connection import CHUNK_BYTES, PREFIX, Connection
from workers.store.errors import Full, NotFound, OverQuota, Unavailable

STAGING_SECONDS = 600


class Staged(NamedTuple):
    """Content that a script can commit at once. The last chunk travels with the script."""

    key: str
    chunks: int
    last_chunk: bytes


Stage = Callable[[bytes], Staged]


@contextlib.contextmanager
def staging(connection: Connection) -> Iterator[Stage]:
    """What is staged inside and not committed is freed at once, as it is charged to nobody."""
    keys: list[str] = []

    def stage(content: bytes) -> Staged:
        keys.append(key := f"{PREFIX}staging:{secrets.token_hex(12)}")
        *starts, last = range(0, len(content), CHUNK_BYTES)
        with connection.client() as client:
            for index, start in enumerate(starts):
                chunk = memoryview(content)[start : start + CHUNK_BYTES]
                client.pipeline(transaction=False).hset(key, index, chunk).expire(
                    key, STAGING_SECONDS
                ).execute()
        return Staged(key, len(starts) + 1, content[last:])

    try:
        yield stage
    except (Full, OverQuota):
        with connection.client() as client:
            client.unlink(*keys)
        raise


def require_commit(outcome: bytes) -> None:
    if outcome == b"stored_bytes":
        raise OverQuota("This would pass your limit on stored bytes. Delete datasets, networks or jobs.")
    if outcome == b"lost":
        raise Unavailable("The storage lost part of the data before it was committed. Try again.")


def content_key(record_id: str) -> str:
    return f"{PREFIX}content:{record_id}"


def read(connection: Connection, record_id: str, chunks: int, span: slice = slice(None)) -> bytes:
    start, stop, _ = span.indices(chunks * CHUNK_BYTES)
    with connection.client() as client:
        parts = [
            client.hget(content_key(record_id), index)
            for index in range(start // CHUNK_BYTES, -(-stop // CHUNK_BYTES))
        ]
    if not all(parts):
        raise NotFound(f"{record_id} was deleted while it was being read.")
    return b"".join(parts)[start % CHUNK_BYTES :][: stop - start]

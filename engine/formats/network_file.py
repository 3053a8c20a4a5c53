"""What a reader returns and a writer takes."""

from collections.abc import Sequence
from typing import NamedTuple

from engine.network import Network


class NetworkFile(NamedTuple):
    name: str | None
    network: Network
    notes: Sequence[str] = ()

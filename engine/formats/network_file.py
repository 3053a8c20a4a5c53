"""What a reader returns and a writer takes."""

from collections.abc import Sequence
from typing import NamedTuple

import orjson

from engine.compiled import FloatMatrix
from engine.network import Network


class NetworkFile(NamedTuple):
    name: str | None
    network: Network
    notes: Sequence[str] = ()


def written_rows(table: FloatMatrix, separator: str = " ") -> list[str]:
    """Each number in the fewest digits that give it back exactly."""
    text = orjson.dumps(table.copy(), option=orjson.OPT_SERIALIZE_NUMPY).decode()
    return text[2:-2].replace(",", separator).split(f"]{separator}[")

"""Which module reads or writes a network file."""

import re
from collections.abc import Callable

from engine.formats import bif, network_json
from engine.formats.network_file import NetworkFile
from engine.formats.text import decoded, unreadable

# The first reader whose pattern occurs in the file gets it.
READERS: list[tuple[re.Pattern[str], Callable[[str], NetworkFile]]] = [
    (network_json.SIGNATURE, network_json.read),
    (bif.SIGNATURE, bif.read),
]
WRITERS: dict[str, tuple[str, Callable[[NetworkFile], bytes]]] = {
    "json": ("application/json", network_json.write),
}


def read_network(content: bytes) -> NetworkFile:
    text = decoded(content)
    for signature, read in READERS:
        if signature.search(text):
            return read(text)
    raise unreadable("The file is not a network in a known format. Send JSON or BIF, gzipped or not.")

"""Which module reads or writes a network file."""

import re
from collections.abc import Callable

import numpy as np
from bs4.dammit import EncodingDetector

from engine.formats import bif, dne, dot, dsc, net, network_json, uai, xdsl, xmlbif
from engine.formats.network_file import NetworkFile
from engine.formats.text import decoded, unpacked, unreadable

# A reader gets the file if its SIGNATURE stands first, after any comments.
READERS = (network_json, xdsl, xmlbif, uai, dne, dsc, net, bif)
WRITERS: dict[str, tuple[str, Callable[[NetworkFile], bytes]]] = {
    "json": ("application/json", network_json.write),
    "bif": ("text/plain", bif.write),
    "xmlbif": ("application/xml", xmlbif.write),
    "xdsl": ("application/xml", xdsl.write),
    "net": ("text/plain", net.write),
    "uai": ("text/plain", uai.write),
    "dot": ("text/vnd.graphviz", dot.write),
}
FORMATS = "JSON, BIF, XMLBIF, XDSL, NET, DNE, DSC or UAI, gzipped or not"

_COMMENTS = re.compile(r"(?:\s++|(?://|[%#])[^\n]*+|/\*.*?\*/)*+", re.DOTALL)


def read_network(content: bytes, encoding: str | None = None) -> NetworkFile:
    content = unpacked(content)
    text, notes = decoded(content, encoding, EncodingDetector.find_declared_encoding(content[:200]))
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    comments = _COMMENTS.match(text)
    for reader in READERS:
        if comments and reader.SIGNATURE.match(text, comments.end()):
            with np.errstate(all="ignore"):  # what overflows is refused as a row that does not sum to one
                file: NetworkFile = reader.read(text)
            return file._replace(notes=[*notes, *file.notes])
    raise unreadable(f"The file is not a network in a known format. Send {FORMATS}.")

"""From uploaded bytes to text."""

import gzip
import io
import zlib

from engine import limits
from engine.errors import InvalidInput, TooLarge

GZIP_MAGIC = b"\x1f\x8b"


def unreadable(detail: str) -> InvalidInput:
    return InvalidInput(detail, "unreadable_file")


def decoded(content: bytes) -> str:
    if content.startswith(GZIP_MAGIC):
        content = _unpacked(content)
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise unreadable(f"Line {line} is not UTF-8 text. Save the file as text in UTF-8.") from None
    if "\0" in text:
        raise unreadable("The file holds binary data or UTF-16. Save it as text in UTF-8.")
    if not text or text.isspace():
        raise unreadable(
            'The file is empty. Send it as the request\'s body, or as the multipart part "file".'
        )
    return text


def _unpacked(content: bytes) -> bytes:
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.UNPACKED_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable(f"The gzip file is damaged ({error}). Compress it again.") from None
    if len(content) > limits.UNPACKED_BYTES:
        raise TooLarge(f"The file unpacks to more than the limit of {limits.UNPACKED_BYTES >> 20:,} MB.")
    return content

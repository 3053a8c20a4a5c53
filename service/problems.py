"""Every failure as an RFC 9457 problem: a status, a stable code, and a sentence."""

import logging
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from flask import g
from marshmallow import ValidationError
from werkzeug.exceptions import HTTPException

from engine.errors import BayesdError, TooLarge
from workers.logs import about
from workers.store.errors import Conflict, Forbidden, Full, NotFound, OverQuota, TooFast, Unavailable

MIMETYPE = "application/problem+json"
MOST_COMPLAINTS = 5

_STATUSES = {
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    TooLarge: 413,
    OverQuota: 429,
    TooFast: 429,
    Unavailable: 503,
    Full: 503,
}

logger = logging.getLogger(__name__)


class Problem(Exception):
    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(status, code, detail)
        self.status, self.code, self.detail = status, code, detail

    @classmethod
    def of(cls, error: Exception) -> "Problem":
        if isinstance(error, Problem):
            return error
        if isinstance(error, BayesdError):
            return cls(_STATUSES.get(type(error), 422), error.code, error.detail)
        if isinstance(error, ValidationError):
            return cls(
                422, "invalid_input", " ".join(list(_complaints(error.messages, ""))[:MOST_COMPLAINTS])
            )
        if isinstance(error, HTTPException) and error.code:
            return cls(error.code, error.name.lower().replace(" ", "_"), error.description or error.name)
        logger.error(
            "A request met a fault.", exc_info=error, extra=about(request=g.get("request_id") if g else None)
        )
        return cls(500, "internal_error", "The request met a fault in bayesd. The API's log has the details.")

    def document(self) -> dict[str, Any]:
        title = HTTPStatus(self.status).phrase
        return {
            "type": "about:blank",
            "title": title,
            "status": self.status,
            "code": self.code,
            "detail": self.detail,
        }


def _complaints(messages: Any, path: str) -> Iterator[str]:
    """marshmallow's nested messages as sentences, each led by the place that it is about."""
    if not isinstance(messages, dict):
        yield from (f'"{path}": {message}' if path else message for message in messages)
        return
    for key, nested in messages.items():
        step = "" if key == "_schema" else f"[{key}]" if isinstance(key, int) else f".{key}"
        yield from _complaints(nested, (path + step).lstrip("."))

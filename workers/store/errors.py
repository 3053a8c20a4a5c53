"""What can go wrong in the store, in terms that callers need no Redis client to catch."""

from engine.errors import BayesdError


class NotFound(BayesdError):
    code = "not_found"


class Conflict(BayesdError):
    code = "conflict"


class Forbidden(BayesdError):
    code = "forbidden"


class OverQuota(BayesdError):
    code = "over_quota"


class TooFast(OverQuota):
    """A quota that waiting helps with."""


class Unavailable(BayesdError):
    code = "storage_unavailable"


class Full(BayesdError):
    code = "storage_full"


class Unsuitable(BayesdError):
    code = "storage_unsuitable"

"""What one user may take of the installation. The administrator can change each for a user."""

from typing import NamedTuple


class Quotas(NamedTuple):
    queued_jobs: int = 10_000
    running_jobs: int = 64
    stored_bytes: int = 4 * 2**30
    job_seconds: int = 24 * 3600
    job_megabytes: int = 6 * 1024
    requests_per_second: int = 5000
    kept_seconds: int = 7 * 24 * 3600  # for an ended job that made no dataset or network


def largest(quota: str) -> int:
    """A time must stay within the dates that can be written."""
    return 10**10 if quota.endswith("_seconds") else 10**14

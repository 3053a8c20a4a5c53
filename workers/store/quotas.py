"""What one user may take of the installation. The administrator can change each for a user."""

from typing import NamedTuple


class Quotas(NamedTuple):
    queued_jobs: int = 10_000
    running_jobs: int = 64
    stored_bytes: int = 16 * 2**30
    job_seconds: int = 24 * 3600
    job_megabytes: int = 6 * 1024
    requests_per_second: int = 5000
    kept_seconds: int = 7 * 24 * 3600  # for an ended job that made no dataset or network


LARGEST_QUOTA = 10**12

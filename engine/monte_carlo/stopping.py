"""When a sampler has done enough, and what it says about its run."""

from collections.abc import Sequence
from typing import NamedTuple

DEFAULT_TOLERANCE = 0.001


class Sampling(NamedTuple):
    seed: int = 0
    tolerance: float = DEFAULT_TOLERANCE
    samples: int | None = None  # if given, the run stops here and not at `tolerance`


class SamplingReport(NamedTuple):
    converged: bool
    diagnostics: dict[str, float | None]
    warnings: Sequence[str]

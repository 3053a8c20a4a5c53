"""When a sampler has done enough, and what it then says about its run."""

from collections.abc import Sequence
from typing import NamedTuple

from engine.compiled import FloatArray

DEFAULT_TOLERANCE = 0.001


class Sampling(NamedTuple):
    seed: int = 0
    tolerance: float = DEFAULT_TOLERANCE
    samples: int | None = None  # if given, the run stops here and not at `tolerance`

    @property
    def likely_samples(self) -> float:
        """As many independent draws as a probability of one half needs."""
        return self.samples or 0.25 / self.tolerance**2


class Estimate(NamedTuple):
    values: FloatArray
    errors: FloatArray
    diagnostics: dict[str, float | None]
    doubts: Sequence[str]  # why the errors may themselves be wrong


class SamplingReport(NamedTuple):
    converged: bool
    diagnostics: dict[str, float | None]
    warnings: Sequence[str]


def fraction_done(sampling: Sampling, samples: int, largest_error: float) -> float:
    """Errors fall with the square root of the work."""
    if sampling.samples:
        return samples / sampling.samples
    return min(1.0, (sampling.tolerance / largest_error) ** 2) if largest_error else 1.0


def report(sampling: Sampling, samples: int, largest_error: float, estimate: Estimate) -> SamplingReport:
    """A run has converged if its errors can be trusted, and it reached what it was asked to."""
    warnings = list(estimate.doubts)
    if sampling.samples and samples < sampling.samples:
        warnings.append(f"Time ran out after {samples:,} of {sampling.samples:,} samples.")
    if not sampling.samples and largest_error > sampling.tolerance:
        warnings.append(
            f"Sampling stopped with a largest standard error of {largest_error:.2g}, "
            f"above the tolerance of {sampling.tolerance:g}."
        )
    diagnostics = {"samples": samples, "largest_standard_error": largest_error, **estimate.diagnostics}
    return SamplingReport(not warnings, diagnostics, warnings)

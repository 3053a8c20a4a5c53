"""What every inference method takes and returns, in integers."""

from collections.abc import Sequence
from typing import NamedTuple

from engine.compiled import FloatArray
from engine.inference.evidence import Evidence
from engine.monte_carlo.stopping import Sampling, SamplingReport


class Query(NamedTuple):
    targets: Sequence[int]
    evidence: Evidence
    joint: bool = False
    sampling: Sampling = Sampling()


class Probabilities(NamedTuple):
    marginals: FloatArray  # an entry for every state in the domain; those of the targets are filled in
    joint: FloatArray | None = None  # flat, the last target changing fastest


class Answer(NamedTuple):
    probabilities: Probabilities
    log_evidence: float | None
    errors: Probabilities | None = None
    report: SamplingReport | None = None

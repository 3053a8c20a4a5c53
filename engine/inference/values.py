"""What every inference method takes and returns, in integers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from engine.compiled import FloatArray
from engine.inference.evidence import Evidence
from engine.monte_carlo.stopping import Sampling, SamplingReport


class Query(NamedTuple):
    targets: Sequence[int]
    evidence: Evidence
    joint: bool = False
    sampling: Sampling = Sampling()
    interventions: Mapping[int, int] = {}  # methods get the network with these already made


class Answer(NamedTuple):
    """`probabilities` has an entry for every state in the domain, of which the targets' are filled in.

    If a joint table was asked for, it follows, flat, with the last target changing fastest.
    """

    probabilities: FloatArray
    log_evidence: float | None
    errors: FloatArray | None = None  # laid out alike
    report: SamplingReport | None = None

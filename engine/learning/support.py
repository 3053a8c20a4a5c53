"""Causal support (Griffiths and Tenenbaum 2005): the log Bayes factor of cause → effect against no edge.

Every parameter has a uniform prior. Counts are by state of the cause and then of the effect; for the noisy
models both are binary, absent first.
"""

import math

import numpy as np

from engine import limits
from engine.compiled import IntArray, IntMatrix
from engine.errors import TooLarge

MODELS = ("table", "noisy_or", "noisy_and_not")


def log_bayes_factor(counts: IntMatrix, model: str) -> float:
    if model == "table":
        with_edge = math.fsum(map(_log_evidence, counts))
    else:  # preventing the effect is causing its absence
        with_edge = _noisy_or(counts if model == "noisy_or" else counts[:, ::-1])
    return with_edge - _log_evidence(counts.sum(axis=0))


def _log_evidence(counts: IntArray) -> float:
    states = len(counts)
    return (
        math.lgamma(states)
        + sum(math.lgamma(count + 1) for count in counts)
        - math.lgamma(counts.sum() + states)
    )


def _log_beta(first: int, second: int) -> float:
    return math.lgamma(first) + math.lgamma(second) - math.lgamma(first + second)


def _noisy_or(counts: IntMatrix) -> float:
    """The effect was seen a times and missed b without the cause, and seen c times and missed d with it.

    With the background rate w, the rate with the cause is uniform between w and 1. Integrating it out leaves a
    binomial tail in w, so with m = c + d + 1 the evidence is B(c+1, d+1)·Σ_{k ≤ c} C(m, k)·B(a+k+1, b+m−k).
    """
    (b, a), (d, c) = counts.tolist()
    if c > limits.ROWS:
        raise TooLarge(
            f"The noisy models take up to {limits.ROWS:,} observations in one cell.", 'Use "table".'
        )
    m, k = c + d + 1, np.arange(c, dtype=np.float64)
    growth = np.log((m - k) / (k + 1) * (a + k + 1) / (b + m - k - 1))
    terms = np.concatenate(([0.0], growth.cumsum()))
    return _log_beta(c + 1, d + 1) + _log_beta(a + 1, b + m) + float(np.logaddexp.reduce(terms))

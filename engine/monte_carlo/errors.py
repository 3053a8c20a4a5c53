"""Estimates of probabilities with their standard errors, from weighted draws or from Markov chains.

Every variance gets what a few more draws of the state could add. A state that was drawn seldom or never so has
an error of the size that its count leaves open, where the plain formula would give far less, or zero.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.compiled import FloatArray, FloatMatrix
from engine.monte_carlo.stopping import Estimate

UNSEEN_DRAWS = 4
UNSEEN_WEIGHT = 5  # in mean weights: where weights vary, the draws not yet seen tend to be the heavy ones
FEWEST_EFFECTIVE_DRAWS = 400
LARGEST_R_HAT = 1.01
INDEPENDENT_SPREAD = 1.25  # the means of n independent draws spread by 1/n; the rest allows for chance


class Weighted(NamedTuple):
    """Sums over independent draws. Weights are counted in units of the largest, which is exp(log_unit)."""

    draws: int
    usable: int
    log_unit: float
    weight: float
    squared_weight: float
    sums: FloatArray  # of the weights of the draws in each state
    squares: FloatArray

    def plus(self, other: "Weighted") -> "Weighted":
        larger, smaller = (self, other) if self.log_unit >= other.log_unit else (other, self)
        scale = math.exp(smaller.log_unit - larger.log_unit) if smaller.usable else 0.0
        return Weighted(
            self.draws + other.draws,
            self.usable + other.usable,
            larger.log_unit,
            larger.weight + smaller.weight * scale,
            larger.squared_weight + smaller.squared_weight * scale**2,
            larger.sums + smaller.sums * scale,
            larger.squares + smaller.squares * scale**2,
        )

    @property
    def log_mean_weight(self) -> float:
        return self.log_unit + math.log(self.weight / self.draws)

    @property
    def effective_draws(self) -> float:
        return self.weight**2 / self.squared_weight if self.usable else 0.0

    def log_mean_weight_range(self) -> tuple[float, float]:
        """Four standard errors either way, as far as the draws so far can tell."""
        if not self.usable:
            return -math.inf, math.inf
        margin = 4 * math.sqrt(max(self.squared_weight - self.weight**2 / self.draws, 0) + 1) / self.weight
        below = math.log1p(-margin) if margin < 1 else -math.inf
        return self.log_mean_weight + below, self.log_mean_weight + math.log1p(margin)

    def missed_share(self, least_log_mean_weight: float) -> float:
        """How much of the distribution the draws have plainly not reached, if their mean weight must be this."""
        if self.log_mean_weight_range()[1] >= least_log_mean_weight:
            return 0.0
        return -math.expm1(self.log_mean_weight - least_log_mean_weight)


def from_weights(tally: Weighted, least_log_mean_weight: float) -> Estimate:
    """The variance of a ratio of sums: Σ w²·(indicator − p)² / (Σ w)²."""
    values = np.minimum(tally.sums / tally.weight, 1.0)
    spread = np.maximum(tally.squares * (1 - 2 * values) + tally.squared_weight * values**2, 0.0)
    unseen_weight = (
        max(1.0, UNSEEN_WEIGHT * tally.weight / tally.usable) if tally.weight < tally.usable else 1.0
    )
    errors = np.minimum(np.sqrt(spread + UNSEEN_DRAWS * unseen_weight**2) / tally.weight, 0.5)
    effective, doubts = tally.effective_draws, []
    if missed := tally.missed_share(least_log_mean_weight):
        errors = np.maximum(errors, min(missed, 0.5))
        doubts.append(f"The draws have not reached states that hold {missed:.1%} or more of the probability.")
    if min(effective, tally.weight * UNSEEN_DRAWS) < FEWEST_EFFECTIVE_DRAWS:
        doubts.append(
            f"The answer rests on {effective:,.0f} effective draws, too few to trust its standard errors."
        )
    diagnostics: dict[str, float | None] = {
        "acceptance_rate": tally.usable / tally.draws,
        "effective_sample_size": effective,
    }
    return Estimate(values, errors, diagnostics, doubts)


class Stretch(NamedTuple):
    """Consecutive sweeps of every chain."""

    sweeps: int
    sums: FloatMatrix  # by state and chain

    def plus(self, other: "Stretch") -> "Stretch":
        return Stretch(self.sweeps + other.sweeps, self.sums + other.sums)


def from_chains(
    first_half: Stretch, second_half: Stretch, remedy: str, least_variance: float = 1e-9
) -> Estimate:
    """The chains are independent, so the spread of their means gives the error whatever their autocorrelation.

    That holds once each has forgotten its start, which split R-hat tests. Where it fails, the error grows
    towards the spread of the chains themselves, as their number then tells nothing.
    Rare states are judged as if they had `least_variance`.
    """
    sweeps, sums = first_half.plus(second_half)
    chains = sums.shape[1]
    means = sums / sweeps
    values = means.mean(axis=1).clip(0, 1)
    variance = values * (1 - values)
    halves = np.hstack([half.sums / half.sweeps for half in (first_half, second_half)])
    between = halves.var(axis=1, ddof=1)
    length = min(first_half.sweeps, second_half.sweeps)
    within = (halves * (1 - halves)).mean(axis=1) * length / max(length - 1, 1)
    excess = np.maximum(between / np.maximum(within, least_variance) - INDEPENDENT_SPREAD / length, 0)
    r_hat = math.sqrt(1 + excess.max(initial=0))
    squared_errors = means.var(axis=1, ddof=1) * (excess - (LARGEST_R_HAT**2 - 1)).clip(1 / chains, 1)
    sampled = squared_errors > 1e-24
    effective = (variance[sampled] / squared_errors[sampled]).min(initial=sweeps * chains)
    errors = np.minimum(np.sqrt(squared_errors + UNSEEN_DRAWS / max(effective, 1) ** 2), 0.5)
    doubts = []
    if r_hat > LARGEST_R_HAT:
        doubts.append(
            f"The chains disagree (R-hat {r_hat:.3g}), so the standard errors were widened and may still be too small. "
            + remedy
        )
    diagnostics: dict[str, float | None] = {
        "chains": chains,
        "r_hat": r_hat,
        "effective_sample_size": float(effective),
    }
    return Estimate(values, errors, diagnostics, doubts)

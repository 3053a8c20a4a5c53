"""Which families are scored when the model sets no cap on parents."""

import math
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from engine.control import Control
from engine.errors import listed
from engine.learning.families import Families, Subsets, score_families
from engine.learning.model import Model
from engine.learning.observations import Observations

FIRST_CAP = 3
CHEAP_SCORING = 5e8  # sets times distinct rows: about a second
NOTABLE_ROUNDING = 1e-6

Found = TypeVar("Found")


class Settled(NamedTuple, Generic[Found]):
    families: Families
    found: Found
    max_parents: int
    max_table_cells: int | None
    warnings: list[str]


def settle(
    observations: Observations,
    model: Model,
    solve: Callable[[Families], Found],
    alike: Callable[[Found, Found], bool],
    control: Control,
) -> Settled[Found]:
    """Start from the highest cap that is cheap, and raise it until that makes no difference."""
    subsets = Subsets.of(observations.domain.sizes)
    max_cells = observations.total if model.max_parents is None else None
    highest = cap = model.max_parents or 0
    if max_cells:
        sets_up_to = np.bincount(
            subsets.members[subsets.allowed(len(observations.domain), max_cells)]
        ).cumsum()
        cheap = int(sets_up_to.searchsorted(CHEAP_SCORING / len(observations.counts))) - 2
        highest = len(sets_up_to) - 2
        cap = max(FIRST_CAP, cheap, *(mask.bit_count() for mask in model.knowledge.required.values()))
    previous = None
    while True:
        families = score_families(
            observations, model, subsets, subsets.allowed(cap, max_cells or math.inf), control
        )
        found = solve(families)
        if cap >= highest or (previous is not None and alike(found, previous)):
            break
        cap, previous = cap + 1, found
    reached = int(np.bitwise_count(families.parent_sets).max()) if max_cells else cap
    warnings = _warnings(observations, families, cap if cap < highest else None)
    return Settled(families, found, reached, max_cells, warnings)


def _warnings(observations: Observations, families: Families, stopped_at: int | None) -> list[str]:
    names, warnings = observations.domain.names, []
    if stopped_at:
        warnings.append(
            f"Families of over {stopped_at} parents were not scored, as the last parent allowed changed nothing. "
            'An effect that needs more parents at once would be missed: set "max_parents" to look for one.'
        )
    if constant := [name for name, codes in zip(names, observations.codes) if codes.min() == codes.max()]:
        warnings.append(
            f"Only one value occurs in {listed(constant)}, so edges there say nothing of the data."
        )
    if (rounding := abs(families.best_log_weights.sum()) * 1e-15) > NOTABLE_ROUNDING:
        warnings.append(
            f"With so many observations, rounding in the scores may move probabilities by {rounding:.0e}."
        )
    return warnings

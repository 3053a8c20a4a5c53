"""The order of the variables that lets the sums skip the most."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.compiled import IntArray
from engine.learning.exact.pages import LANE_VARIABLES
from engine.learning.scoring.candidates import Candidates


class Arrangement(NamedTuple):
    candidates: Candidates
    places: IntArray  # by original variable: its new number
    slots: IntArray  # by new candidate: the original one


def arranged(candidates: Candidates) -> Arrangement:
    """Variables that gain least from parents go in the lanes, where nothing is skipped, and the others above.

    The lanes need three variables, so any that are lacking are added, with no edges.
    """
    added = np.arange(max(0, LANE_VARIABLES - candidates.variables))
    start = np.append(candidates.start, candidates.start[-1] + 1 + added)
    parents = np.pad(candidates.parents, (0, len(added)))
    log_weights = np.pad(candidates.log_weights, (0, len(added)))
    own_slots = [np.arange(first, end) for first, end in pairwise(start)]
    order = np.argsort([-log_weights[own[parents[own].argmin()]] for own in own_slots], kind="stable")
    slots = np.concatenate([own_slots[variable] for variable in order])
    moved = np.zeros(len(parents), np.int64)
    for place, variable in enumerate(order):
        moved |= (parents >> variable & 1) << place
    new_start = np.append(0, np.diff(start)[order].cumsum())
    return Arrangement(
        Candidates.of(new_start, moved[slots], log_weights[slots]),
        order.argsort()[: candidates.variables],
        slots,
    )

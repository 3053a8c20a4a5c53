"""Who descends from whom."""

from collections.abc import Sequence

import numpy as np

from engine.compiled import BoolArray, kernel
from engine.network import FlatNetwork


def with_ancestors(network: FlatNetwork, marked: BoolArray, more: Sequence[int] = ()) -> BoolArray:
    """Marks for the variables that are marked or listed, and for all their ancestors."""
    marked = marked.copy()
    marked[np.array(more, np.int64)] = True
    _mark_ancestors(network, marked)
    return marked


@kernel
def _mark_ancestors(network: FlatNetwork, marked: BoolArray) -> None:
    for position in range(len(network.order) - 1, -1, -1):
        variable = network.order[position]
        if marked[variable]:
            for slot in range(network.parent_start[variable], network.parent_start[variable + 1]):
                marked[network.parents[slot]] = True

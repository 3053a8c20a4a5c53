"""Who descends from whom."""

from engine.compiled import BoolArray, kernel
from engine.network import FlatNetwork


@kernel
def mark_ancestors(network: FlatNetwork, marked: BoolArray) -> None:
    """Mark every ancestor of the variables that are marked."""
    for position in range(len(network.order) - 1, -1, -1):
        variable = network.order[position]
        if marked[variable]:
            for slot in range(network.parent_start[variable], network.parent_start[variable + 1]):
                marked[network.parents[slot]] = True

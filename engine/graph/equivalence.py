"""The DAGs that imply the same independences as a given one, and so cannot be told from it by observation."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

COUNTING_BUDGET = 400**2  # for the squared sizes of the undirected components that are not trees

Edge = tuple[int, int]
Nodes = frozenset[int]


class EquivalenceClass(NamedTuple):
    directed: list[Edge]  # the same way round in every member
    undirected: list[Edge]
    size: int | None


def equivalence_class(parents: Sequence[Sequence[int]], order: Sequence[int]) -> EquivalenceClass:
    """`order` puts parents before their children."""
    compelled = _compelled_parents(parents, order)
    directed = [(parent, child) for child, own in enumerate(compelled) for parent in own]
    free = [
        (parent, child)
        for child, own in enumerate(parents)
        for parent in own
        if parent not in compelled[child]
    ]
    return EquivalenceClass(sorted(directed), sorted(free), _orientations(free, order))


def components(edges: list[Edge]) -> list[tuple[int, ...]]:
    """The sets of nodes that the edges connect, each in rising order."""
    neighbours = _neighbours(edges)
    return [tuple(sorted(nodes)) for nodes in _components(frozenset(neighbours), neighbours)]


def _neighbours(edges: list[Edge]) -> dict[int, set[int]]:
    neighbours: dict[int, set[int]] = {}
    for first, second in edges:
        neighbours.setdefault(first, set()).add(second)
        neighbours.setdefault(second, set()).add(first)
    return neighbours


def _components(nodes: Nodes, neighbours: dict[int, set[int]]) -> Iterator[Nodes]:
    left = set(nodes)
    while left:
        members = [left.pop()]
        for member in members:
            members += neighbours[member] & left
            left -= neighbours[member]
        yield frozenset(members)


def _compelled_parents(parents: Sequence[Sequence[int]], order: Sequence[int]) -> list[set[int]]:
    """Chickering (1995): the edge from a variable's latest parent settles all the edges into it."""
    position = {variable: index for index, variable in enumerate(order)}
    compelled: list[set[int]] = [set() for _ in parents]
    for child in order:
        if own := set(parents[child]):
            latest = max(own, key=position.__getitem__)
            shielded = compelled[latest] <= own and own - {latest} <= set(parents[latest])
            compelled[child] = compelled[latest] if shielded else own
    return compelled


def _orientations(edges: list[Edge], order: Sequence[int]) -> int | None:
    """How many ways there are to direct a chordal graph with no cycle and no collider.

    This is clique picking (Wienöbst, Bannach and Liśkiewicz 2021): each such DAG starts with some maximal
    clique, and is counted at the first clique in a clique tree that it can start with.
    """
    neighbours = _neighbours(edges)
    position = {variable: index for index, variable in enumerate(order)}

    def is_tree(nodes: Nodes) -> bool:
        return sum(len(neighbours[node] & nodes) for node in nodes) == 2 * len(nodes) - 2

    def undecided_after(clique: Nodes, nodes: Nodes) -> Iterator[Nodes]:
        """What is left undirected when `clique` comes first, by lexicographic breadth-first search."""
        groups, placed = [clique, nodes - clique], set(clique)
        while groups := [group for group in groups if group]:
            if not placed >= groups[0]:
                placed |= groups[0]
                yield from _components(groups[0], neighbours)
            node = next(iter(groups[0]))
            groups[0] -= {node}
            groups = [
                part for group in groups for part in (group & neighbours[node], group - neighbours[node])
            ]

    @functools.cache
    def count(nodes: Nodes) -> int:
        if is_tree(nodes):
            return len(nodes)
        return sum(
            _orders_avoiding(len(clique), prefixes) * math.prod(map(count, undecided_after(clique, nodes)))
            for clique, prefixes in _cliques(sorted(nodes, key=position.__getitem__), neighbours)
        )

    parts = list(_components(frozenset(neighbours), neighbours))
    if sum(len(part) ** 2 for part in parts if not is_tree(part)) > COUNTING_BUDGET:
        return None
    return math.prod(map(count, parts))


def _cliques(order: list[int], neighbours: dict[int, set[int]]) -> list[tuple[Nodes, list[int]]]:
    """The maximal cliques, each with the sizes of the separators above it in a clique tree that lie within it.

    In `order`, each node's earlier neighbours form a clique.
    """
    cliques: list[tuple[set[int], list[Nodes]]] = []
    seen: set[int] = set()
    for node in order:
        earlier = frozenset(neighbours[node] & seen)
        seen.add(node)
        holders = [entry for entry in cliques if earlier <= entry[0]]
        if grown := next((members for members, _ in holders if members == earlier), None):
            grown.add(node)
        else:
            above = (
                [*(separator for separator in holders[0][1] if separator < earlier), earlier]
                if holders
                else []
            )
            cliques.append(({*earlier, node}, above))
    return [(frozenset(members), [len(separator) for separator in above]) for members, above in cliques]


def _orders_avoiding(size: int, prefixes: list[int]) -> int:
    """The orders of a set that start with none of some nested subsets, given by their rising sizes."""
    counts: list[int] = []
    for whole in (*prefixes, size):
        starting = sum(math.factorial(whole - prefix) * count for prefix, count in zip(prefixes, counts))
        counts.append(math.factorial(whole) - starting)
    return counts[-1]

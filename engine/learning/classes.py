"""The DAGs that the data cannot tell from a given one, among those that the model allows.

They are all reached by reversing covered edges: those whose ends have the same other parents (Chickering 1995).
An experiment that set one end and not the other tells an edge's direction, so that edge stays.
Where nothing but the data bears on directions, all members weigh alike and need only be counted.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

from engine.control import Control
from engine.graph.equivalence import Edge, EquivalenceClass, components, equivalence_class
from engine.learning.scoring.scorer import Scorer
from engine.learning.structures import Structure, edges_of, members_of
from engine.network import topological_order

LARGEST_SIZE = 2**53  # what every JSON reader holds exactly
MOST_MEMBERS, FEWEST_MEMBERS = 50_000, 500  # to go through in all, and then in any one undirected component


class StructureClass(NamedTuple):
    directed: tuple[Edge, ...]
    undirected: tuple[Edge, ...]  # each with its lower end first
    size: int | None  # None, like the next, if there were too many members to go through
    log_weight: float | None


class _Part(NamedTuple):
    """The ways to direct one undirected component, each giving the parents of its nodes."""

    members: set[Structure]
    reversible: set[Edge]
    log_weight: float | None


def classes_of(structures: Sequence[Structure], scorer: Scorer, control: Control) -> list[StructureClass]:
    regimes = scorer.rules.regimes.tolist()
    if scorer.model.score != "k2" and not scorer.model.knowledge and not any(regimes):
        return list({found[:2]: found for found in (_counted(own, scorer) for own in structures)}.values())
    known: dict[tuple[int, ...], list[_Part]] = {}
    classes, budget = {}, MOST_MEMBERS
    for structure in structures:
        control.stop_if_interrupted()
        free = _by_observation(structure).undirected
        parts, settled = [], set(range(len(structure)))
        for nodes in components([(u, v) for u, v in free if regimes[u] == regimes[v]]):
            own = tuple(structure[node] for node in nodes)
            part = next((part for part in known.setdefault(nodes, []) if own in part.members), None)
            if part is None:
                known[nodes].append(part := _explore(nodes, own, scorer, budget))
                budget = max(FEWEST_MEMBERS, 0 if control.time_is_up else budget - len(part.members))
            parts.append(part)
            settled.difference_update(nodes)
        reversible = {edge for part in parts for edge in part.reversible}
        directed = tuple((u, v) for u, v in edges_of(structure) if (min(u, v), max(u, v)) not in reversible)
        logs = [part.log_weight for part in parts if part.log_weight is not None]
        found = StructureClass(directed, tuple(sorted(reversible)), None, None)
        if len(logs) == len(parts):
            log_weight = math.fsum([*logs, *(scorer.log_weight(node, structure[node]) for node in settled)])
            size = math.prod(len(part.members) for part in parts)
            found = found._replace(size=size if size < LARGEST_SIZE else None, log_weight=log_weight)
        classes[found[:2]] = found
    return list(classes.values())


def _by_observation(structure: Structure) -> EquivalenceClass:
    parents = list(map(members_of, structure))
    return equivalence_class(parents, topological_order([""] * len(parents), parents))


def _counted(structure: Structure, scorer: Scorer) -> StructureClass:
    compelled, free, size = _by_observation(structure)
    links = tuple(sorted((min(edge), max(edge)) for edge in free))
    log_weight = size and math.fsum([math.log(size), *scorer.structure(structure)])
    return StructureClass(tuple(compelled), links, size if size and size < LARGEST_SIZE else None, log_weight)


def _explore(nodes: tuple[int, ...], start: Structure, scorer: Scorer, most: int) -> _Part:
    log_weight_of = functools.cache(scorer.log_weight)
    links = [
        (i, j)
        for i, u in enumerate(nodes)
        for j, v in enumerate(nodes)
        if start[j] >> u & 1 or start[i] >> v & 1
    ]
    members, pending, reversible = {start}, [start], set()
    for member in pending:
        if len(members) > most:
            return _Part(members, {(nodes[i], nodes[j]) for i, j in links if i < j}, None)
        for i, j in links:
            if member[j] == member[i] | 1 << nodes[i]:
                turned = list(member)
                turned[i], turned[j] = member[i] | 1 << nodes[j], member[i]
                if min(log_weight_of(nodes[i], turned[i]), log_weight_of(nodes[j], turned[j])) > -math.inf:
                    reversible.add((nodes[min(i, j)], nodes[max(i, j)]))
                    if tuple(turned) not in members:
                        members.add(tuple(turned))
                        pending.append(tuple(turned))
    logs = [math.fsum(map(log_weight_of, nodes, member)) for member in members]
    largest = max(logs)
    return _Part(members, reversible, largest + math.log(math.fsum(math.exp(log - largest) for log in logs)))

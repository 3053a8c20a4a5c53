"""Which tree answers a question: the network's own, planned once, or a smaller one made for the question."""

import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine import limits
from engine.compiled import BoolArray, IntArray
from engine.errors import TooLarge, magnitude
from engine.graph.ancestry import with_ancestors
from engine.inference.evidence import UNOBSERVED, Evidence
from engine.inference.junction_tree import tree
from engine.inference.junction_tree.ordering import best_order
from engine.network import FlatNetwork, Network

# Steps of search for a better order, per cell that it might save.
KEPT_PLAN_EFFORT = 8.0
ONE_OFF_EFFORT = 0.5
# What making a plan costs, in the time of one clique cell.
PLAN_CELLS = 30_000
PLAN_CELLS_PER_VARIABLE = 700


@dataclass(frozen=True, eq=False)
class Plan:
    network: FlatNetwork
    outline: tree.Outline

    @property
    def cells(self) -> float:
        return self.outline.cells

    @property
    def bytes(self) -> float:
        return 16 * self.outline.message_cells + 4 * self.outline.offset_count

    @property
    def fits(self) -> bool:
        return self.bytes <= limits.INFERENCE_BYTES

    @cached_property
    def tree(self) -> tree.Tree:
        if not self.fits:
            raise TooLarge(
                f"The junction tree for this question has {magnitude(self.cells)} cells and needs "
                f"{magnitude(self.bytes / 2**30)} GB; the limit is {limits.INFERENCE_BYTES >> 30} GB. "
                "Ask about fewer variables, or use a sampling method."
            )
        return tree.lay_out(self.network, self.outline)


_whole_plans: weakref.WeakKeyDictionary[Network, Plan] = weakref.WeakKeyDictionary()


def whole_plan(network: Network) -> Plan:
    """The plan that serves any evidence and all marginals. It lives as long as the network."""
    plan = _whole_plans.get(network)
    if plan is None:
        flat = network.flat
        scope = _scope(flat, np.ones(len(flat.sizes), np.bool_), np.full(len(flat.sizes), UNOBSERVED), ())
        plan = _whole_plans[network] = searched_plan(flat, scope, KEPT_PLAN_EFFORT)
    return plan


def plan_for(
    network: Network, targets: Sequence[int], evidence: Evidence, joint: bool = False, last: bool = False
) -> Plan:
    """A plan for the targets' marginals; also for their `joint`; or with the targets eliminated `last`."""
    whole = None if joint or last else whole_plan(network)
    if whole and whole.cells < PLAN_CELLS:
        return whole
    flat = network.flat
    relevant = with_ancestors(flat, evidence.observed != UNOBSERVED, targets)
    planning_cells = PLAN_CELLS + PLAN_CELLS_PER_VARIABLE * np.count_nonzero(relevant)
    if whole and whole.cells < planning_cells:
        return whole
    scope = _scope(flat, relevant, evidence.observed, targets if joint else ())
    if whole is None:
        return searched_plan(flat, scope, ONE_OFF_EFFORT, targets if last else ())
    order = whole.outline.scope.variables
    order = np.concatenate((order[:1], order[1:][relevant[order[1:]]]))
    pruned = Plan(flat, tree.outline(flat, tree.scope_of(order, scope.fixed, scope.joint)))
    if pruned.cells > 0.7 * whole.cells and whole.fits:
        return whole
    if pruned.cells < planning_cells:
        return pruned
    return min(pruned, searched_plan(flat, scope, ONE_OFF_EFFORT), key=lambda plan: plan.cells)


def _scope(network: FlatNetwork, relevant: BoolArray, observed: IntArray, joint: Sequence[int]) -> tree.Scope:
    variables = np.concatenate(([tree.NONE], relevant.nonzero()[0]))
    return tree.scope_of(variables, np.where(network.sizes == 1, 0, observed), np.array(joint, np.int64))


def searched_plan(network: FlatNetwork, scope: tree.Scope, effort: float, last: Sequence[int] = ()) -> Plan:
    sizes = network.sizes[scope.variables].astype(np.float64)
    stages = np.ones(len(sizes), np.int64)
    stages[scope.positions[np.array(last, np.int64)]] = 2
    sizes[tree.JOINT], stages[tree.JOINT] = 1, 0
    order, _ = best_order(tree.moral_graph(network, scope), sizes, stages, effort)
    return Plan(
        network, tree.outline(network, tree.scope_of(scope.variables[order], scope.fixed, scope.joint))
    )

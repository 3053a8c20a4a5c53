"""Exact inference by messages over a tree of cliques."""

from collections.abc import Sequence

import numpy as np

from engine.compiled import FloatArray
from engine.control import Control
from engine.inference.junction_tree.planning import Plan, plan_for
from engine.inference.junction_tree.propagation import WANTED, Run, propagate
from engine.inference.values import Answer, Probabilities, Query
from engine.network import Network


def infer(network: Network, query: Query, control: Control) -> Answer:
    plan = plan_for(network, query.targets, query.evidence, query.joint)
    roles = np.zeros(len(network.parents), np.int64)
    roles[query.targets] = WANTED
    run, log_evidence = propagate(plan.network, plan.tree, query.evidence, roles, control)
    joint = _joint(plan, run, query.targets) if query.joint else None
    return Answer(Probabilities(run.marginals, joint), log_evidence)


def _joint(plan: Plan, run: Run, targets: Sequence[int]) -> FloatArray:
    """What came down to the first bucket, with its axes in the order of `targets` and the fixed ones back."""
    scope, sizes = plan.outline.scope, plan.network.sizes
    free = [target for target in targets if scope.fixed[target] < 0]
    axes = sorted(free, key=scope.positions.__getitem__)
    cells = run.messages[plan.tree.message_cells :][: sizes[axes].prod()] if free else np.ones(1)
    varied = [target for target in targets if sizes[target] > 1]  # NumPy allows only so many axes
    joint = np.zeros(sizes[varied])
    place = tuple(slice(None) if scope.fixed[target] < 0 else scope.fixed[target] for target in varied)
    joint[place] = cells.reshape(sizes[axes]).transpose([axes.index(target) for target in free])
    return joint.ravel() / joint.sum()

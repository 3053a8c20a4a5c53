"""Exact inference by messages over a tree of cliques."""

from collections.abc import Sequence

import numpy as np

from engine.compiled import FloatArray
from engine.control import Control
from engine.inference.junction_tree.planning import Plan, plan_for
from engine.inference.junction_tree.propagation import WANTED, Run, propagate
from engine.inference.values import Answer, Query
from engine.network import Network


def infer(network: Network, query: Query, control: Control) -> Answer:
    plan = plan_for(network, query.targets, query.evidence, query.joint)
    roles = np.zeros(len(network.parents), np.int64)
    roles[query.targets] = WANTED
    run, log_evidence = propagate(plan.network, plan.tree, query.evidence, roles, control)
    if not query.joint:
        return Answer(run.marginals, log_evidence)
    return Answer(np.concatenate((run.marginals, _joint(network, plan, run, query.targets))), log_evidence)


def _joint(network: Network, plan: Plan, run: Run, targets: Sequence[int]) -> FloatArray:
    """What came down to the first bucket, with its axes put in the order of `targets`."""
    scope, sizes = plan.outline.scope, plan.network.sizes
    fixed = {target: scope.fixed[target] for target in targets if scope.fixed[target] >= 0}
    free = [target for target in targets if target not in fixed]
    axes = sorted(free, key=scope.positions.__getitem__)
    cells = run.messages[plan.tree.message_cells :][: sizes[axes].prod()] if free else np.ones(1)
    table = cells.reshape(sizes[axes]).transpose([axes.index(target) for target in free])
    return network.domain.with_fixed(targets, fixed, table / table.sum())

"""Exact inference by messages over a tree of cliques."""

from collections.abc import Sequence

import numpy as np

from engine import limits
from engine.compiled import FloatArray
from engine.control import Control
from engine.domain import Domain
from engine.errors import TooLarge, magnitude
from engine.inference.evidence import Evidence
from engine.inference.junction_tree.planning import PLAN_CELLS, Part, parts_for, plan_for, whole_plan
from engine.inference.junction_tree.propagation import IGNORED, WANTED
from engine.inference.junction_tree.propagator import Propagator
from engine.inference.values import Answer, Query
from engine.network import Network


def infer(network: Network, query: Query, control: Control) -> Answer:
    """A tiny network gives all its marginals in less time than choosing among them would take."""
    if not query.joint and (plan := whole_plan(network)).outline.cells < PLAN_CELLS:
        propagator = plan.propagator(1)
        propagator.roles.fill(WANTED)
        log_evidence = propagator.run(query.evidence, control)
        return Answer(propagator.state.marginals.copy(), log_evidence)
    return answer_in_parts(network, query, parts_of(network, query, control), control)


def parts_of(network: Network, query: Query, control: Control) -> Sequence[Part]:
    if query.joint:
        return [Part(plan_for(network, query.targets, query.evidence, joint=True), query.targets)]
    return parts_for(network, query.targets, query.evidence, control)


def answer_in_parts(network: Network, query: Query, parts: Sequence[Part], control: Control) -> Answer:
    probabilities = None
    for plan, targets in parts:
        propagator = plan.propagator(control.threads)
        propagator.roles.fill(IGNORED)
        propagator.roles[targets] = WANTED
        log_evidence = propagator.run(query.evidence, control)
        if probabilities is None:
            probabilities = propagator.state.marginals.copy()
            continue
        control.check()
        for span in map(network.domain.span, targets):
            probabilities[span] = propagator.state.marginals[span]
    assert probabilities is not None
    if query.joint:
        came_down = propagator.state.messages[plan.tree.message_cells :]
        probabilities = np.concatenate((probabilities, _joint_table(network.domain, parts[0], came_down)))
    return Answer(probabilities, log_evidence)


def log_probability(network: Network, evidence: Evidence, control: Control) -> float:
    return collected(network, evidence, control)[1]


def collected(network: Network, evidence: Evidence, control: Control) -> tuple[Propagator, float]:
    """Messages collected over at least the evidence's ancestors, and log P(evidence)."""
    propagator = plan_for(network, [], evidence).propagator(control.threads)
    propagator.roles.fill(IGNORED)
    return propagator, propagator.run(evidence, control)


def joint(network: Network, variables: Sequence[int], evidence: Evidence, control: Control) -> FloatArray:
    """Their joint posterior, flat, the last variable changing fastest."""
    check_joint_size(network.domain, variables)
    answer = infer(network, Query(variables, evidence, joint=True), control)
    return answer.probabilities[network.domain.state_start[-1] :]


def check_joint_size(domain: Domain, variables: Sequence[int], limit: int = limits.JOINT_CELLS) -> None:
    if (cells := domain.cells(variables)) > limit:
        raise TooLarge(
            f"The joint table of these {len(variables):,} variables has {magnitude(cells)} cells; the limit "
            f"is {magnitude(limit)}.",
            "Ask about fewer variables at once.",
        )


def _joint_table(domain: Domain, part: Part, came_down: FloatArray) -> FloatArray:
    """What came down to the first bucket, with its axes put in the order of the targets."""
    scope, sizes = part.plan.outline.scope, part.plan.network.sizes
    fixed = {target: scope.fixed[target] for target in part.targets if scope.fixed[target] >= 0}
    free = [target for target in part.targets if target not in fixed]
    axes = sorted(free, key=scope.positions.__getitem__)
    cells = came_down[: domain.cells(axes)] if free else np.ones(1)
    table = cells.reshape(sizes[axes]).transpose([axes.index(target) for target in free])
    return domain.with_fixed(part.targets, fixed, table / table.sum())

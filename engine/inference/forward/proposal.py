"""What a forward sampler draws each variable from, and the weight that makes up for it."""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.compiled import BoolArray, FloatArray, IntArray, Record, WordArray, helper, kernel, record_type
from engine.graph.ancestry import with_ancestors
from engine.inference.evidence import UNOBSERVED, Evidence, state_weight
from engine.monte_carlo import alias
from engine.network import FlatNetwork

# What happens at a variable.
PLAIN = 0  # drawn from its table
TESTED = 1  # drawn from its table, and the draw kept with the evidence's weight as its chance
TILTED = 2  # drawn from its table times some weights for its states, and the draw weighted to match
SET = 3  # not drawn: the draw is weighted by the probability of what was observed

STEP = record_type("variable action")


class Proposal(NamedTuple):
    steps: Annotated[NDArray[np.void], STEP, 1]  # parents first, and each observation as early as it can be
    aliases: WordArray  # laid out as the network's tables
    log_ratios: FloatArray  # likewise: what a draw of that cell adds to the log weight


def rejecting(network: FlatNetwork, evidence: Evidence, targets: Sequence[int]) -> Proposal:
    actions = np.where(evidence.observed == UNOBSERVED, PLAIN, TESTED)
    return _proposal(network, evidence, targets, actions, np.empty(0), 0.0)


def weighting(network: FlatNetwork, evidence: Evidence, targets: Sequence[int]) -> Proposal:
    return tilting(
        network, evidence, targets, evidence.observed != UNOBSERVED, np.ones(network.state_start[-1]), 0.0
    )


def tilting(
    network: FlatNetwork,
    evidence: Evidence,
    targets: Sequence[int],
    tilted: BoolArray,
    tilts: FloatArray,
    caution: float,
) -> Proposal:
    """The `tilted` variables favour their states by `tilts`, except in the share `caution` of draws."""
    actions = np.where(evidence.observed >= 0, SET, TILTED * tilted)
    return _proposal(network, evidence, targets, actions, tilts, caution)


def _proposal(
    network: FlatNetwork,
    evidence: Evidence,
    targets: Sequence[int],
    actions: IntArray,
    tilts: FloatArray,
    caution: float,
) -> Proposal:
    observed = evidence.observed != UNOBSERVED
    needed = with_ancestors(network, observed, targets)
    urgency = np.full(len(observed), len(observed))
    _rank_by_first_observed_descendant(network, observed, urgency)
    order = network.order[needed[network.order]]
    steps = np.empty(len(order), STEP)
    steps["variable"] = order[urgency[order].argsort(kind="stable")]
    steps["action"] = actions[steps["variable"]]
    proposal = Proposal(steps, np.empty(len(network.tables), np.uint64), np.empty(len(network.tables)))
    most = network.sizes.max()
    _fill_tables(network, evidence, tilts, caution, proposal, np.empty(2 * most), np.empty(most, np.int64))
    return proposal


@kernel
def _rank_by_first_observed_descendant(network: FlatNetwork, observed: BoolArray, ranks: IntArray) -> None:
    for position in range(len(network.order) - 1, -1, -1):
        variable = network.order[position]
        if observed[variable]:
            ranks[variable] = position
        for parent in network.parents[network.parent_start[variable] : network.parent_start[variable + 1]]:
            ranks[parent] = min(ranks[parent], ranks[variable])


@kernel
def _fill_tables(
    network: FlatNetwork,
    evidence: Evidence,
    tilts: FloatArray,
    caution: float,
    proposal: Proposal,
    room: FloatArray,
    stack: IntArray,
) -> None:
    for step in proposal.steps:
        size = network.sizes[step.variable]
        for start in range(network.table_start[step.variable], network.table_start[step.variable + 1], size):
            row = network.tables[start : start + size]
            if step.action == SET:
                seen = evidence.observed[step.variable]
                proposal.log_ratios[start + seen] = math.log(row[seen])
                continue
            if step.action == TILTED:
                _tilt_row(network, evidence, step, tilts, caution, row, room, proposal.log_ratios[start:])
                row = room[:size]
            alias.fill_row(row, proposal.aliases[start:], room[size:], stack)


@helper
def _tilt_row(
    network: FlatNetwork,
    evidence: Evidence,
    step: Record,
    tilts: FloatArray,
    caution: float,
    row: FloatArray,
    proposed: FloatArray,
    log_ratios: FloatArray,
) -> None:
    first = network.state_start[step.variable]
    plain_total, tilted_total = 0.0, 0.0
    for state in range(len(row)):
        proposed[state] = row[state] * state_weight(evidence, step.variable, first, state)
        plain_total += proposed[state]
        tilted_total += proposed[state] * tilts[first + state]
    for state in range(len(row)):
        if tilted_total > 0:
            boost = caution / plain_total + (1 - caution) * tilts[first + state] / tilted_total
            proposed[state], log_ratios[state] = proposed[state] * boost, -math.log(boost)
        else:  # no state can meet the evidence from here, so whatever is drawn weighs nothing
            proposed[state], log_ratios[state] = row[state], -math.inf

"""Short runs of informed proposals, and what is known of P(evidence) before the real run starts.

A proposal that never reaches a heavy region looks perfect from inside: its weights are even. What gives it away
is that its mean weight, which estimates P(evidence), falls short of a value known by other means.
"""

from collections.abc import Callable, Sequence

import numpy as np

from engine.control import Control
from engine.graph.ancestry import with_ancestors
from engine.inference import junction_tree
from engine.inference.evidence import UNOBSERVED, Evidence
from engine.inference.forward import batches
from engine.inference.forward.loopy import likelihoods
from engine.inference.forward.proposal import Proposal, tilting
from engine.inference.junction_tree.planning import affordable, plan_for
from engine.inference.values import Query
from engine.monte_carlo.errors import Weighted
from engine.network import FlatNetwork, Network

# The share of draws from the plain table, which bounds the weight of a state that was underrated.
CAUTION = 0.02
TRIAL_DRAWS = 4096
TRIAL_STREAM = 2**62  # the other streams are numbered by their first draw
ALWAYS_CHEAP_CELLS = 1e6


def proposer(network: FlatNetwork, evidence: Evidence) -> Callable[[float, Sequence[int]], Proposal]:
    """A function to a proposal, from the power that the likelihoods are raised to and the targets."""
    informative = with_ancestors(network, evidence.observed != UNOBSERVED)
    tilts = likelihoods(network, evidence, informative)
    return lambda power, targets: tilting(network, evidence, targets, informative, tilts**power, CAUTION)


def trial(network: FlatNetwork, query: Query, proposal: Proposal) -> Weighted:
    nothing = batches.Tallies(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), np.empty(0))
    batch = batches.new_batch(network, query.sampling.seed, TRIAL_STREAM)
    return batches.tally(network, query.evidence, proposal, batch, nothing, TRIAL_DRAWS)


def tree_is_cheaper(network: Network, query: Query, efficiency: float, control: Control) -> bool:
    """Whether the evidence's junction tree costs less than the draws would, if each is worth so much."""
    plan = plan_for(network, [], query.evidence)
    draws_in_cells = query.sampling.likely_samples * len(network.domain) / 3
    return affordable([plan], control) and (plan.cells - ALWAYS_CHEAP_CELLS) * efficiency < draws_in_cells


def least_log_mean_weight(
    network: Network, query: Query, trials: Sequence[Weighted], control: Control
) -> float:
    """Exact, if that adds little to the cost of the run; otherwise the most that any trial shows for sure."""
    flat, evidence = network.flat, query.evidence
    if tree_is_cheaper(network, query, 10, control):
        return junction_tree.log_probability(network, evidence, control) - evidence.log_scale
    trials = trials or [trial(flat, query, proposer(flat, evidence)(1.0, ()))]
    return max(tally.log_mean_weight_range()[0] for tally in trials)

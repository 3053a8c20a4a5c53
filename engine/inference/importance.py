"""Importance sampling with evidence pre-propagation (Yuan and Druzdzel 2003).

Each variable is drawn from its table times the likelihood of the evidence below it. That would be exact in a
network without loops, where the likelihoods come from; the weights make up for the rest. Loops count evidence
twice, so the likelihoods are raised to a power below one, which a long run chooses by trial.

Where loops defeat even that, but the junction tree of the evidence alone is small, that tree is the proposal.
"""

from collections.abc import Callable, Sequence

from engine.control import Control
from engine.graph.ancestry import with_ancestors
from engine.inference import forward
from engine.inference.evidence import UNOBSERVED, Evidence
from engine.inference.forward.exact_start import exact_start
from engine.inference.forward.loopy import likelihoods
from engine.inference.forward.proposal import Proposal, tilting
from engine.inference.junction_tree.planning import affordable, plan_for
from engine.inference.values import Answer, Query
from engine.network import FlatNetwork, Network

CAUTION = (
    0.02  # the share of draws from the plain table, which bounds the weight of a state that was underrated
)
USUAL_POWER = 0.8
POWERS = (0.95, 0.7, 0.45, 0.2)
LONG_RUN = 150_000  # draws
POOR_EFFICIENCY = 0.05  # about what a draw from the tree costs, in draws from a proposal


def infer(network: Network, query: Query, control: Control) -> Answer:
    flat, evidence, sampling = network.flat, query.evidence, query.sampling
    propose = proposer(flat, evidence)
    powers = POWERS if sampling.likely_samples > LONG_RUN else (USUAL_POWER,)
    trials = control.map(
        lambda power: forward.efficiency(flat, evidence, propose(power, ()), sampling.seed), powers
    )
    efficiency, power = max(zip(trials, powers))
    if efficiency < POOR_EFFICIENCY:
        plan = plan_for(network, [], evidence)
        if affordable([plan], control) and plan.cells * efficiency < sampling.likely_samples * len(
            network.domain
        ):
            return forward.estimate(
                network, query, exact_start(network, evidence, query.targets, control), control
            )
    return forward.estimate(network, query, propose(power, query.targets), control)


def proposer(network: FlatNetwork, evidence: Evidence) -> Callable[[float, Sequence[int]], Proposal]:
    """A function from a power and the targets to a proposal."""
    informative = with_ancestors(network, evidence.observed != UNOBSERVED)
    tilts = likelihoods(network, evidence, informative)
    return lambda power, targets: tilting(network, evidence, targets, informative, tilts**power, CAUTION)

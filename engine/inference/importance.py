"""Importance sampling with evidence pre-propagation (Yuan and Druzdzel 2003).

Each variable is drawn from its table times the likelihood of the evidence below it. That would be exact in a
network without loops, where the likelihoods come from; the weights make up for the rest.
"""

from collections.abc import Sequence

from engine.control import Control
from engine.graph.ancestry import with_ancestors
from engine.inference import forward
from engine.inference.evidence import UNOBSERVED, Evidence
from engine.inference.forward.loopy import likelihoods
from engine.inference.forward.proposal import Proposal, tilting
from engine.inference.values import Answer, Query
from engine.network import FlatNetwork, Network

CAUTION = (
    0.01  # the share of draws from the plain table, which bounds the weight of a state that was underrated
)


def infer(network: Network, query: Query, control: Control) -> Answer:
    return forward.estimate(network, query, informed(network.flat, query.evidence, query.targets), control)


def informed(network: FlatNetwork, evidence: Evidence, targets: Sequence[int]) -> Proposal:
    informative = with_ancestors(network, evidence.observed != UNOBSERVED)
    return tilting(
        network, evidence, targets, informative, likelihoods(network, evidence, informative), CAUTION
    )

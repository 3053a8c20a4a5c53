"""Rejection sampling: draw from the network, and abandon a draw at its first disagreement with the evidence."""

from engine.control import Control
from engine.inference import forward
from engine.inference.forward.proposal import rejecting
from engine.inference.values import Answer, Query
from engine.network import Network


def infer(network: Network, query: Query, control: Control) -> Answer:
    return forward.estimate(network, query, rejecting(network.flat, query.evidence, query.targets), control)

"""Likelihood weighting: set what was observed, draw the rest, and weigh each draw by the evidence's probability."""

from engine.control import Control
from engine.inference import forward
from engine.inference.forward.proposal import weighting
from engine.inference.forward.trials import least_log_mean_weight
from engine.inference.values import Answer, Query
from engine.network import Network


def infer(network: Network, query: Query, control: Control) -> Answer:
    proposal = weighting(network.flat, query.evidence, query.targets)
    return forward.estimate(
        network, query, proposal, control, least_log_mean_weight(network, query, (), control)
    )

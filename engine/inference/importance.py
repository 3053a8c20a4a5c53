"""Importance sampling with evidence pre-propagation (Yuan and Druzdzel 2003).

Each variable is drawn from its table times the likelihood of the evidence below it. That would be exact in a
network without loops, where the likelihoods come from; the weights make up for the rest. Loops count evidence
twice, so the likelihoods are raised to a power below one, which a long run chooses by trial.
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
    0.02  # the share of draws from the plain table, which bounds the weight of a state that was underrated
)
USUAL_POWER = 0.8
POWERS = (0.95, 0.7, 0.45, 0.2)
TRIAL_DRAWS = 4096


def infer(network: Network, query: Query, control: Control) -> Answer:
    sampling = query.sampling
    long_run = sampling.likely_samples > 10 * len(POWERS) * TRIAL_DRAWS
    proposal = informed(
        network.flat, query.evidence, query.targets, control if long_run else None, sampling.seed
    )
    return forward.estimate(network, query, proposal, control)


def informed(
    network: FlatNetwork,
    evidence: Evidence,
    targets: Sequence[int],
    trials: Control | None = None,
    seed: int = 0,
) -> Proposal:
    informative = with_ancestors(network, evidence.observed != UNOBSERVED)
    tilts = likelihoods(network, evidence, informative)

    def proposal(power: float, targets: Sequence[int]) -> Proposal:
        return tilting(network, evidence, targets, informative, tilts**power, CAUTION)

    def merit(power: float) -> float:
        return forward.effective_draws(network, evidence, proposal(power, ()), seed, TRIAL_DRAWS)

    if trials is None or not informative.any():
        return proposal(USUAL_POWER, targets)
    _, power = max(zip(trials.map(merit, POWERS), POWERS))
    return proposal(power, targets)

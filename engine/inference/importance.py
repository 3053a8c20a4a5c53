"""Importance sampling with evidence pre-propagation (Yuan and Druzdzel 2003).

Each variable is drawn from its table times the likelihood of the evidence below it. That would be exact in a
network without loops, where the likelihoods come from; the weights make up for the rest. Loops count evidence
twice, so the likelihoods are raised to a power, chosen by trial.

Where loops defeat even that, but the junction tree of the evidence alone is small, that tree is the proposal.
"""

from engine.control import Control
from engine.inference import forward
from engine.inference.forward.exact_start import exact_start
from engine.inference.forward.trials import least_log_mean_weight, proposer, tree_is_cheaper, trial
from engine.inference.values import Answer, Query
from engine.network import Network

LONG_RUN = 150_000  # draws
POWERS = (1.0, 0.7, 0.45, 0.2)  # a short run tries only the first two
POOR_EFFICIENCY = 0.1  # about what a draw from the tree costs, in draws from a proposal


def infer(network: Network, query: Query, control: Control) -> Answer:
    propose = proposer(network.flat, query.evidence)
    powers = POWERS if query.sampling.likely_samples > LONG_RUN else POWERS[:2]
    trials = control.map(lambda power: trial(network.flat, query, propose(power, ())), powers)
    least = least_log_mean_weight(network, query, trials, control)
    efficiencies = (
        0.0 if tally.missed_share(least) else tally.effective_draws / tally.draws for tally in trials
    )
    efficiency, power = max(zip(efficiencies, powers))
    if efficiency < POOR_EFFICIENCY and tree_is_cheaper(network, query, efficiency, control):
        return forward.estimate(
            network, query, exact_start(network, query.evidence, query.targets, control), control
        )
    return forward.estimate(network, query, propose(power, query.targets), control, least)

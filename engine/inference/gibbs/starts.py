"""Where the chains start. They must start in every mode, or their agreement would prove nothing."""

from collections.abc import Iterator

import numpy as np

from engine.compiled import BoolArray, StateMatrix
from engine.control import Control
from engine.inference.forward import batches
from engine.inference.forward.exact_start import exact_start
from engine.inference.forward.proposal import Proposal, tilting, weighting
from engine.inference.forward.trials import TRIAL_STREAM, proposer, tree_is_cheaper
from engine.inference.sampled import no_usable_draws
from engine.inference.values import Query
from engine.network import Network

BATCHES = 20
PERSISTENT_BATCHES = 5000  # for the last proposal, while valid states are scarce


def valid_starts(
    network: Network, query: Query, informative: BoolArray, chains: int, control: Control
) -> StateMatrix:
    """Up to `chains` states, in equal shares from the posterior if that is cheap, and from unweighted proposals."""
    flat, evidence = network.flat, query.evidence
    batch = batches.new_batch(flat, query.sampling.seed, TRIAL_STREAM)
    batch.states.fill(0)
    sources, draws = [], 0
    if tree_is_cheaper(network, query, 1, control):
        exact_start(network, evidence, (), control).begin(batch)
        sources.append(batch.states[:, :chains].copy())
    for proposal, persistent in _proposals(network, query, informative):
        found = batch.states[:, :0]
        scarce = persistent and sum(source.shape[1] for source in sources) < chains
        for _ in range(PERSISTENT_BATCHES if scarce else BATCHES):
            found = np.hstack((found, batch.states[:, : batches.draw(flat, evidence, proposal, batch)]))
            draws += batches.LANES
            if found.shape[1] >= chains or control.time_is_up:
                break
        sources.append(found[:, :chains])
    ranks = np.concatenate([np.arange(source.shape[1]) for source in sources])
    if not len(ranks):
        raise no_usable_draws(network, query, draws, control)
    return np.hstack(sources).take(ranks.argsort(kind="stable")[:chains], axis=1)


def _proposals(network: Network, query: Query, informative: BoolArray) -> Iterator[tuple[Proposal, bool]]:
    """The prior; all possible states alike; and the importance sampler's."""
    flat, evidence = network.flat, query.evidence
    yield weighting(flat, evidence, ()), False
    levelled = flat._replace(tables=np.sign(flat.tables))
    yield tilting(levelled, evidence, (), informative, np.ones(flat.state_start[-1]), 0.0), False
    yield proposer(flat, evidence)(1.0, ()), True

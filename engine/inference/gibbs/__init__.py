"""Gibbs sampling: many chains, each redrawing every variable from its Markov blanket.

Only the evidence's ancestors form the chain. Other variables follow from their parents alone after each sweep,
so they cannot hold it back.
"""

import functools

from engine.control import Control
from engine.inference.gibbs.ensemble import CHAINS, Ensemble
from engine.inference.sampled import Watch
from engine.inference.values import Answer, Query
from engine.monte_carlo.errors import Stretch, from_chains
from engine.network import Network

FEWEST_SWEEPS = 4
FIRST_STRETCH = 32
MOST_STRETCHES = 8
PATIENCE = 4096  # sweeps after which chains that are still far apart are given up on
FAR_APART = 2.0


def infer(network: Network, query: Query, control: Control) -> Answer:
    """The run is kept as a few equal stretches, merged in pairs as it grows. The first is the burn-in."""
    watch = Watch(network.domain, query, control)
    ensemble = Ensemble(network, query, watch, control)
    wanted = max(FEWEST_SWEEPS, -(-query.sampling.samples // CHAINS)) if query.sampling.samples else None
    stretches = [ensemble.advance(FIRST_STRETCH)]
    length = min(FIRST_STRETCH, -(-wanted // 2)) if wanted else FIRST_STRETCH
    while True:
        kept = sum(stretch.sweeps for stretch in stretches[1:])
        stretches.append(ensemble.advance(min(length, wanted - kept) if wanted else length))
        if len(stretches) < 3:
            continue
        middle = (len(stretches) + 1) // 2
        first, second = (
            functools.reduce(Stretch.plus, half) for half in (stretches[1:middle], stretches[middle:])
        )
        estimate = from_chains(first, second, 'Sample for longer, or use "importance".')
        estimate.diagnostics.update(burn_in=stretches[0].sweeps, largest_block=ensemble.largest_block)
        kept += stretches[-1].sweeps
        answer, fraction = watch.answer(kept * CHAINS, estimate, None, ensemble.doubts)
        stuck = not wanted and kept > PATIENCE and (estimate.diagnostics["r_hat"] or 0) > FAR_APART
        if fraction >= 1 or stuck or control.time_is_up:
            return answer
        if len(stretches) == MOST_STRETCHES:
            stretches = [first.plus(second) for first, second in zip(stretches[::2], stretches[1::2])]
            length *= 2

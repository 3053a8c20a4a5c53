"""Independent draws, parents first. Rejection, weighting and importance sampling differ only in their proposal."""

import functools
from itertools import pairwise

import numpy as np

from engine.control import Control
from engine.inference.conflicts import checked_log_probability
from engine.inference.evidence import Evidence
from engine.inference.forward import batches
from engine.inference.forward.proposal import Proposal
from engine.inference.sampled import Watch, no_usable_draws
from engine.inference.values import Answer, Query
from engine.monte_carlo.errors import Weighted, from_weights
from engine.network import FlatNetwork, Network

FIRST_DRAWS = 4096
TRIAL_STREAM = 2**62  # the other streams are numbered by their first draw
# Work is counted in single variables drawn, each of which takes about a nanosecond.
PIECE_WORK = 4_000_000
ROUND_WORK = 32 * PIECE_WORK
SUSPICIOUS_WORK = PIECE_WORK  # with no usable draw by now, see whether there can be one
HOPELESS_WORK = 5_000_000_000


def estimate(network: Network, query: Query, proposal: Proposal, control: Control) -> Answer:
    """Draw in rounds. Their sizes depend only on the draws so far, so threads and timing do not matter."""
    flat, sampling, watch = network.flat, query.sampling, Watch(network.domain, query, control)
    targets, work_per_draw = np.array(query.targets, np.int64), len(proposal.steps) + 10

    def draw(piece: tuple[int, int]) -> Weighted:
        first, end = piece
        tallies = batches.Tallies(
            targets, watch.joint_strides, np.zeros(watch.entries), np.zeros(watch.entries)
        )
        return batches.tally(
            flat,
            query.evidence,
            proposal,
            batches.new_batch(flat, sampling.seed, first),
            tallies,
            end - first,
        )

    tallied: list[Weighted] = []
    draws, wanted, suspected = 0, sampling.samples or FIRST_DRAWS, False
    while True:
        end = min(wanted, draws + ROUND_WORK // work_per_draw)
        pieces = _pieces(draws, end, max(batches.LANES, PIECE_WORK // work_per_draw))
        tally = functools.reduce(Weighted.plus, tallied + control.map(draw, pieces))
        tallied, draws = [tally], end
        if tally.usable:
            log_evidence = tally.log_mean_weight + query.evidence.log_scale
            answer, fraction = watch.answer(draws, from_weights(tally), log_evidence)
            if fraction >= 1 or control.time_is_up:
                return answer
            wanted = sampling.samples or int(draws * min(1.02 / fraction, 16)) + batches.LANES
            continue
        if control.time_is_up or draws >= (sampling.samples or HOPELESS_WORK / work_per_draw):
            raise no_usable_draws(network, query, draws, control)
        if not suspected and draws * work_per_draw >= SUSPICIOUS_WORK:
            suspected = True
            checked_log_probability(network, query.evidence, control)
        wanted = sampling.samples or 16 * draws


def effective_draws(
    network: FlatNetwork, evidence: Evidence, proposal: Proposal, seed: int, draws: int
) -> float:
    """What so many draws are worth, in a trial whose random stream no estimate uses."""
    nothing = batches.Tallies(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), np.empty(0))
    tally = batches.tally(
        network, evidence, proposal, batches.new_batch(network, seed, TRIAL_STREAM), nothing, draws
    )
    return tally.weight**2 / tally.squared_weight if tally.usable else 0.0


def _pieces(first: int, end: int, size: int) -> list[tuple[int, int]]:
    count = -(-(end - first) // size)
    return list(pairwise(first + (end - first) * index // count for index in range(count + 1)))

"""Independent draws, parents first. Rejection, weighting and importance sampling differ only in their proposal."""

import functools
import math
from itertools import pairwise

import numpy as np

from engine.control import Control
from engine.inference.conflicts import checked_log_probability
from engine.inference.forward import batches
from engine.inference.forward.exact_start import ExactStart
from engine.inference.forward.proposal import Proposal
from engine.inference.sampled import Watch, no_usable_draws
from engine.inference.values import Answer, Query
from engine.monte_carlo.errors import Weighted, from_weights
from engine.network import FlatNetwork, Network

FIRST_DRAWS = 4096
# Work is counted in single variables drawn forwards, each of which takes under a nanosecond.
TRACING_WORK = 8
PIECE_WORK = 4_000_000
ROUND_WORK = 64 * PIECE_WORK
SUSPICIOUS_WORK = PIECE_WORK  # with no usable draw by now, see whether there can be one
HOPELESS_WORK = 10_000_000_000


def estimate(
    network: Network,
    query: Query,
    source: Proposal | ExactStart,
    control: Control,
    least_log_mean_weight: float = -math.inf,
) -> Answer:
    """Draw in rounds. Their sizes depend only on the draws so far, so threads and timing do not matter."""
    sampling, watch = query.sampling, Watch(network.domain, query, control)
    draw = functools.partial(_draw_piece, network.flat, query, source, watch)
    if isinstance(source, ExactStart):
        work_per_draw, log_scale = TRACING_WORK * len(network.domain), source.log_evidence
    else:
        work_per_draw, log_scale = len(source.steps) + 10, query.evidence.log_scale

    tallied: list[Weighted] = []
    draws, wanted, suspected = 0, sampling.samples or FIRST_DRAWS, False
    while True:
        end = min(wanted, draws + ROUND_WORK // work_per_draw)
        pieces = _pieces(draws, end, max(batches.LANES, PIECE_WORK // work_per_draw))
        tally = functools.reduce(Weighted.plus, tallied + control.map(draw, pieces))
        tallied, draws = [tally], end
        if tally.usable:
            answer, fraction = watch.answer(
                draws, from_weights(tally, least_log_mean_weight), tally.log_mean_weight + log_scale
            )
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


def _draw_piece(
    network: FlatNetwork, query: Query, source: Proposal | ExactStart, watch: Watch, piece: tuple[int, int]
) -> Weighted:
    first, end = piece
    batch, targets = batches.new_batch(network, query.sampling.seed, first), np.array(query.targets, np.int64)

    def tally(proposal: Proposal, draws: int) -> Weighted:
        tallies = batches.Tallies(
            targets, watch.joint_strides, np.zeros(watch.entries), np.zeros(watch.entries)
        )
        return batches.tally(network, query.evidence, proposal, batch, tallies, draws)

    if not isinstance(source, ExactStart):
        return tally(source, end - first)
    tallied = []
    for start in range(first, end, batches.LANES):
        source.begin(batch)
        tallied.append(tally(source.rest, min(batches.LANES, end - start)))
    return functools.reduce(Weighted.plus, tallied)


def _pieces(first: int, end: int, size: int) -> list[tuple[int, int]]:
    count = -(-(end - first) // size)
    return list(pairwise(first + (end - first) * index // count for index in range(count + 1)))

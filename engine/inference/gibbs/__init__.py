"""Gibbs sampling: many chains, each redrawing every variable from its Markov blanket.

Only the evidence's ancestors form the chain. Other variables follow from their parents alone after each sweep,
so they cannot hold it back.
"""

import functools
from collections.abc import Callable

import numpy as np

from engine.compiled import FloatMatrix, StateMatrix
from engine.control import Control
from engine.graph.ancestry import with_ancestors
from engine.inference.conflicts import checked_log_probability
from engine.inference.evidence import UNOBSERVED
from engine.inference.forward import batches
from engine.inference.forward.proposal import weighting
from engine.inference.gibbs import sweeps
from engine.inference.gibbs.blocking import block_of, blocks_for
from engine.inference.gibbs.program import Program, program_for
from engine.inference.importance import informed
from engine.inference.sampled import Watch, no_usable_draws
from engine.inference.values import Answer, Query
from engine.monte_carlo.errors import Stretch, from_chains
from engine.network import Network

GROUPS = 4  # of chains; each group can have a thread
CHAINS = GROUPS * sweeps.LANES
FIRST_STRETCH = 32
MOST_STRETCHES = 8
WORK_PER_CALL = 4_000_000
START_WORK = 1_000_000_000
PATIENCE = 4096  # sweeps after which chains that are still far apart are given up on
FAR_APART = 2.0


def infer(network: Network, query: Query, control: Control) -> Answer:
    """The run is kept as a few equal stretches, merged in pairs as it grows. The first is the burn-in."""
    watch = Watch(network.domain, query, control)
    starts = _starts(network, query, control)
    program = _program(network, query, control)
    advance = _runner(network, query, program, starts, watch, control)
    largest_block = int(np.diff(program.block_start).max(initial=0))

    wanted = max(2, -(-query.sampling.samples // CHAINS)) if query.sampling.samples else None
    stretches = [advance(max(FIRST_STRETCH, (wanted or 0) // 4))]
    length = -(-wanted // 4) if wanted else FIRST_STRETCH
    while True:
        kept = sum(stretch.sweeps for stretch in stretches[1:])
        stretches.append(advance(min(length, wanted - kept) if wanted else length))
        if len(stretches) < 3:
            continue
        middle = (len(stretches) + 1) // 2
        halves = (functools.reduce(Stretch.plus, half) for half in (stretches[1:middle], stretches[middle:]))
        estimate = from_chains(*halves)
        estimate.diagnostics.update(burn_in=stretches[0].sweeps, largest_block=largest_block)
        kept += stretches[-1].sweeps
        answer, fraction = watch.answer(kept * CHAINS, estimate, None)
        stuck = not wanted and kept > PATIENCE and (estimate.diagnostics["r_hat"] or 0) > FAR_APART
        if fraction >= 1 or stuck or control.time_is_up:
            return answer
        if len(stretches) == MOST_STRETCHES:
            stretches = [first.plus(second) for first, second in zip(stretches[::2], stretches[1::2])]
            length *= 2


def _program(network: Network, query: Query, control: Control) -> Program:
    evidence = query.evidence
    informative = with_ancestors(network.flat, evidence.observed != UNOBSERVED)
    following = (
        with_ancestors(network.flat, informative, query.targets) & ~informative & (network.flat.sizes > 1)
    )
    blocks = blocks_for(network, evidence, informative, control)
    blocks += [
        block_of(network, evidence, [variable], ()) for variable in network.order if following[variable]
    ]
    return program_for(network, evidence, blocks)


def _starts(network: Network, query: Query, control: Control) -> StateMatrix:
    """A valid state for each chain. Unweighted draws from the prior lie further apart than the posterior's would."""
    flat, evidence = network.flat, query.evidence
    starts, found, draws = np.zeros((len(flat.sizes), 0), np.uint16), 0, 0
    batch = batches.new_batch(flat, query.sampling.seed, GROUPS)
    for propose, calls in ((weighting, 1), (informed, START_WORK // WORK_PER_CALL)):
        proposal = propose(flat, evidence, ())
        per_call = max(batches.LANES, WORK_PER_CALL // (len(proposal.steps) + 10))
        for call in range(calls):
            more = np.zeros((len(flat.sizes), CHAINS - found), np.uint16)
            count = batches.draw_usable(flat, evidence, proposal, batch, per_call, more)
            starts, found, draws = np.hstack((starts, more[:, :count])), found + count, draws + per_call
            if found == CHAINS:
                return starts
            if not found and call == 1:
                checked_log_probability(network, evidence, control)
            if control.time_is_up:
                break
    raise no_usable_draws(network, query, draws, control)


def _runner(
    network: Network, query: Query, program: Program, starts: StateMatrix, watch: Watch, control: Control
) -> Callable[[int], Stretch]:
    """A function that moves all chains on by so many sweeps, or by fewer if time runs out."""
    flat, domain = network.flat, network.domain
    groups = [
        sweeps.new_chains(flat, program, own_starts, query.sampling.seed, number)
        for number, own_starts in enumerate(np.hsplit(starts, GROUPS))
    ]
    fixed = np.flatnonzero((query.evidence.observed >= 0) | (flat.sizes == 1))
    certain_states = flat.state_start[fixed] + starts[fixed, 0]
    per_call = max(1, WORK_PER_CALL // (program.work + len(domain)))

    def sweep(count: int, group: tuple[sweeps.Chains, FloatMatrix]) -> None:
        sweeps.sweep(flat, query.evidence, program, group[0], count, watch.joint_strides, group[1])

    def advance(count: int) -> Stretch:
        sums, done = np.zeros((GROUPS, watch.entries, sweeps.LANES)), 0
        while done < count and not (done and control.time_is_up):
            now = min(per_call, count - done)
            control.map(functools.partial(sweep, now), list(zip(groups, sums)))
            done += now
        sums[:, certain_states] = done
        return Stretch(done, np.hstack(tuple(sums)))

    return advance

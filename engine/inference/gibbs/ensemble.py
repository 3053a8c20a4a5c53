"""All the chains of one run: where they start, and moving them on together."""

import functools

import numpy as np

from engine.compiled import FloatMatrix, StateMatrix
from engine.control import Control
from engine.graph.ancestry import with_ancestors
from engine.inference import junction_tree
from engine.inference.conflicts import checked_log_probability
from engine.inference.evidence import UNOBSERVED
from engine.inference.forward import batches
from engine.inference.forward.proposal import weighting
from engine.inference.gibbs import sweeps
from engine.inference.gibbs.blocking import block_of, blocks_for
from engine.inference.gibbs.program import program_for
from engine.inference.importance import USUAL_POWER, proposer
from engine.inference.junction_tree.propagator import Propagator
from engine.inference.junction_tree.tracing import draw_states
from engine.inference.sampled import Watch, no_usable_draws
from engine.inference.values import Query
from engine.monte_carlo.errors import Stretch
from engine.network import Network

GROUPS = 4  # of chains; each group can have a thread
CHAINS = GROUPS * sweeps.LANES
WORK_PER_CALL = 4_000_000
PRIOR_BATCHES = 50
INFORMED_BATCHES = 5000


class Ensemble:
    def __init__(self, network: Network, query: Query, watch: Watch, control: Control) -> None:
        self._flat, self._evidence, self._watch, self._control = network.flat, query.evidence, watch, control
        flat, evidence = network.flat, query.evidence
        informative = with_ancestors(flat, evidence.observed != UNOBSERVED)
        following = with_ancestors(flat, informative, query.targets) & ~informative & (flat.sizes > 1)

        self._collected: Propagator | None = None
        blocks = blocks_for(network, evidence, informative, control)
        if blocks is None:
            starts = np.zeros((len(flat.sizes), CHAINS), np.uint16)
            self._collected = junction_tree.collected(network, evidence, control)[0]
            self.largest_block = int((informative & (evidence.observed < 0)).sum())
        else:
            starts = _starts(network, query, control)
            self.largest_block = max((len(block.members) for block in blocks), default=1)
        singles = [
            block_of(network, evidence, [variable], ()) for variable in network.order if following[variable]
        ]
        self._program = program_for(network, evidence, [*(blocks or ()), *singles], query.targets)
        self._groups = [
            sweeps.new_chains(flat, self._program, own_starts, query.sampling.seed, number)
            for number, own_starts in enumerate(np.hsplit(starts, GROUPS))
        ]

    def advance(self, count: int) -> Stretch:
        """Move all chains on by so many sweeps, or by fewer if time runs out."""
        per_call = max(1, WORK_PER_CALL // (self._program.work + 50 * len(self._flat.sizes)))
        sums, done = np.zeros((GROUPS, self._watch.entries, sweeps.LANES)), 0
        while done < count and not (done and self._control.time_is_up):
            now = min(per_call, count - done)
            self._control.map(functools.partial(self._sweep, now), list(zip(self._groups, sums)))
            done += now
        return Stretch(done, np.hstack(tuple(sums)))

    def _sweep(self, count: int, group: tuple[sweeps.Chains, FloatMatrix]) -> None:
        chains, sums = group
        sweep = functools.partial(sweeps.sweep, self._flat, self._evidence, self._program, chains)
        if self._collected is None:
            sweep(count, self._watch.joint_strides, sums)
            return
        for _ in range(count):
            draw_states(self._collected, chains.generators, chains.states)
            sweep(1, self._watch.joint_strides, sums)


def _starts(network: Network, query: Query, control: Control) -> StateMatrix:
    """A valid state for each chain. Unweighted draws from the prior lie further apart than the posterior's would."""
    flat, evidence = network.flat, query.evidence
    starts, draws = np.zeros((len(flat.sizes), 0), np.uint16), 0
    batch = batches.new_batch(flat, query.sampling.seed, GROUPS)
    batch.states.fill(0)
    for informed, attempts in ((False, PRIOR_BATCHES), (True, INFORMED_BATCHES)):
        proposal = proposer(flat, evidence)(USUAL_POWER, ()) if informed else weighting(flat, evidence, ())
        for _ in range(attempts):
            starts = np.hstack((starts, batch.states[:, : batches.draw(flat, evidence, proposal, batch)]))
            draws += batches.LANES
            if starts.shape[1] >= CHAINS:
                return starts[:, :CHAINS]
            if control.time_is_up:
                break
        if not starts.size:
            checked_log_probability(network, evidence, control)
    raise no_usable_draws(network, query, draws, control)

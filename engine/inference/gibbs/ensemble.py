"""All the chains of one run: where they start, and moving them on together."""

import functools

import numpy as np

from engine.compiled import FloatMatrix
from engine.control import Control
from engine.graph.ancestry import with_ancestors
from engine.inference import junction_tree
from engine.inference.evidence import UNOBSERVED
from engine.inference.gibbs import sweeps
from engine.inference.gibbs.blocking import blocks_for
from engine.inference.gibbs.program import program_for
from engine.inference.gibbs.starts import valid_starts
from engine.inference.junction_tree.propagator import Propagator
from engine.inference.junction_tree.tracing import draw_states
from engine.inference.sampled import Watch
from engine.inference.values import Query
from engine.monte_carlo.errors import Stretch
from engine.network import Network

GROUPS = 4  # of chains; each group can have a thread
CHAINS = GROUPS * sweeps.LANES
WORK_PER_CALL = 4_000_000
FEWEST_STARTS = 32


class Ensemble:
    def __init__(self, network: Network, query: Query, watch: Watch, control: Control) -> None:
        self._flat, self._evidence, self._watch, self._control = network.flat, query.evidence, watch, control
        flat, evidence = network.flat, query.evidence
        informative = with_ancestors(flat, evidence.observed != UNOBSERVED)
        following = with_ancestors(flat, informative, query.targets) & ~informative & (flat.sizes > 1)

        self._collected: Propagator | None = None
        self.doubts: list[str] = []
        blocks = blocks_for(network, evidence, informative, control)
        if blocks is None:
            starts = np.zeros((len(flat.sizes), CHAINS), np.uint16)
            self._collected = junction_tree.collected(network, evidence, control)[0]
            self.largest_block = int((informative & (evidence.observed < 0)).sum())
        else:
            found = valid_starts(network, query, informative, CHAINS, control)
            starts = found.take(range(CHAINS), axis=1, mode="wrap")
            if found.shape[1] < FEWEST_STARTS:
                self.doubts.append(
                    f"Only {found.shape[1]} valid starts were found, so the chains may all have missed a mode."
                )
            self.largest_block = max((len(block.members) for block in blocks), default=1)
        followers = flat.order[following[flat.order]].tolist()
        self._program = program_for(network, evidence, blocks or (), followers, query.targets)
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

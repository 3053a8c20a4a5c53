"""Independent chains, and the tuning that goes on between their batches."""

import json
import os

import numpy as np

from engine.compiled import FloatMatrix, IntArray
from engine.control import Progress
from engine.learning.mcmc import survey
from engine.learning.mcmc.chain import Moves
from engine.learning.mcmc.climbing import Climber
from engine.learning.mcmc.fusion import adopt, fuse
from engine.learning.mcmc.history import Batch, joined, thinned
from engine.learning.mcmc.planning import plan_blocks, plan_neighbours
from engine.learning.mcmc.runner import Runner
from engine.learning.mcmc.shortlists import offer

K = json.loads(os.environ.get("K", "{}"))
CHAINS = 8
START_SPREAD = 0.9
PATIENCE = K.get("pat", 2)
HOPELESS = K.get("hop", 15.0)  # nats by which a chain's region must trail another's to be given up
AGREEMENT = 0.5
CHAINS_AT_BEST = 2
SINGLE_MOVES = K.get("sm", 2)
MARGIN = K.get("margin", 4.0)
SWEEPS_AT_ONCE = 512


class Ensemble:
    def __init__(self, runner: Runner) -> None:
        """Each chain climbs from a start of its own."""
        self._runner, self._random = runner, np.random.default_rng(runner.seed)
        self._seen = np.empty(0, np.int64), np.empty((0, CHAINS))
        self._steps = max(2, runner.variables // K.get("per", 8))
        gains = survey.single_gains(runner)
        self._finds, self.parents_tried = survey.probe(runner, gains)
        climbers = []

        def climb(number: int) -> Climber:
            runner.control.progress = Progress(len(climbers) / CHAINS, "finding starts")
            random = np.random.default_rng([runner.seed, number])
            chain = runner.chain_at(survey.forest(runner, gains, random, START_SPREAD), number)
            offer(chain.lists, runner.problem.keys, *self._finds)
            climbers.append(climber := Climber(runner, chain, random))
            climber.climb(PATIENCE)
            return climber

        self.chains = [climber.chain for climber in runner.control.map(climb, range(CHAINS))]
        heights = np.array([chain.dag.log_weights.sum() for chain in self.chains])
        scout = Climber(
            runner, runner.chain_at(self.chains[heights.argmax()].dag.structure(), CHAINS), self._random
        )
        for chain in self.chains:
            fuse(scout.chain.dag, chain.dag)
            runner.show(scout.chain, chain.dag)
        scout.best.become(scout.chain.dag)
        if (heights > scout.best.log_weights.sum() - AGREEMENT).mean() < 0.5:
            scout.climb_deeper()
        self.best = scout.best
        for number, chain in enumerate(self.chains):
            adopt(chain.dag, self.best, HOPELESS if number >= CHAINS_AT_BEST else 0.0)
            if K.get("fresh", 1):
                runner.start_lists_afresh(chain, runner.everyone)
                offer(chain.lists, runner.problem.keys, *self._finds)

    def batch(self, sweeps: int) -> Batch | None:
        """None if the time ran out."""
        runner, standing = self._runner, [chain.dag.copy() for chain in self.chains]
        blocks = plan_blocks(runner.variables, *self._seen, sweeps, self._random)
        for chain in self.chains if len(self._seen[0]) else ():
            chain.neighbours[:] = plan_neighbours(runner.variables, *self._seen, self._random)
        learning = Moves(blocks, SINGLE_MOVES, 0.0, 1.0, MARGIN)
        sampling = learning._replace(learning=0.0)

        def run(number: int) -> Batch | None:
            chain, parts = self.chains[number], []
            neighbours = chain.neighbours.copy()
            for dag in standing:
                runner.show(chain, dag)
            runner.run(chain, learning, self._steps * int(K.get("learn", 1) * sweeps**0.5))
            # Moves that learn need not keep the posterior, so only what they learnt is kept.
            chain.dag.become(standing[number])
            chain.neighbours[:] = neighbours
            for done in range(0, sweeps, SWEEPS_AT_ONCE):
                samples = runner.run(chain, sampling, self._steps, min(SWEEPS_AT_ONCE, sweeps - done))
                if samples is None:
                    return None
                parts.append(Batch.of_one_chain(samples))
            return thinned(joined(parts))

        by_chain = [batch for batch in runner.control.map(run, range(CHAINS)) if batch]
        return Batch.of(by_chain) if len(by_chain) == CHAINS else None

    def focus(self, edges: IntArray, means: FloatMatrix) -> None:
        """Tune the blocks to what the chains have seen."""
        self._seen = edges, means

"""Towards the best DAG: rounds of block moves that take the best choice, under noise that dies down."""

import itertools
from collections.abc import Iterator

import numpy as np

from engine.control import Control, Progress
from engine.learning.mcmc import survey
from engine.learning.mcmc.chain import Chain, Moves, blocks_around
from engine.learning.mcmc.dag import Dag
from engine.learning.mcmc.fusion import fuse
from engine.learning.mcmc.regions import Regions, dense_regions
from engine.learning.mcmc.runner import Runner
from engine.learning.mcmc.shortlists import offer
from engine.learning.scoring.scorer import Scorer
from engine.learning.structures import Structure

PATIENCE = 12  # rounds without a gain, beyond half of those it took to get there
DEEP_PATIENCE = 3
NOTABLE_GAIN = 0.01
COLDEST, STAGES = 1.0, 5
TIE_BREAKER = 1e-8
FIRST_SIZES = (6, 7, 8)  # of blocks, by round
LATER_SIZES = (8, 9, 10, 8, 11, 8, 12, 8, 10, 9, 13)
DEEP_SIZES = (14, 15, 16)
LEARNING = 0.2
LEARNERS = 100  # among very many variables each further family takes long to score, so fewer are tried
LATE = "Time ran out while the search could still improve."
LEAST_STEPS = 24


class Climber:
    def __init__(self, runner: Runner, chain: Chain, random: np.random.Generator) -> None:
        self._runner, self.chain, self._random = runner, chain, random
        self.best, self.rounds, self.fruitless_rounds = chain.dag.copy(), 0, 0
        self._sizes: Iterator[int] = itertools.chain(FIRST_SIZES, itertools.cycle(LATER_SIZES))
        self._centres, self._steps = runner.everyone, max(LEAST_STEPS, runner.variables)

    def climb_in(self, regions: Regions, stage: str | None = None) -> None:
        """Go on with their long shortlists and the largest blocks."""
        self.chain, self._centres = self.chain._replace(lists=regions.lists), regions.members
        self._sizes = itertools.cycle(DEEP_SIZES)
        self._steps, self.rounds, self.fruitless_rounds = LEAST_STEPS + len(regions.members) // 4, 2, 0
        self.climb(DEEP_PATIENCE, stage)

    @property
    def height(self) -> float:
        return float(self.best.log_weights.sum())

    def take_in(self, other: Dag) -> None:
        self._runner.show(self.chain, other)
        fuse(self.chain.dag, other)
        self.best.become(self.chain.dag)

    def one_round(self) -> None:
        """It ends at the best DAG so far, even if time runs out."""
        runner, before = self._runner, self.height
        size = min(next(self._sizes), runner.variables)
        # What it costs to turn a few edges round grows with the data.
        heat = (
            10
            if self.rounds < 2
            else (20 + runner.scorer.observations.total / 30) * 0.1 ** self._random.random()
        )
        if self._centres is runner.everyone:
            lists = self.chain.lists
            runner.start_lists_afresh(self.chain, np.flatnonzero(lists.lengths == lists.keys.shape[1]))
        for noise in (*np.geomspace(heat, COLDEST, STAGES), TIE_BREAKER):
            moves = Moves(
                blocks_around(self._centres, size), noise, min(LEARNING, LEARNERS / runner.variables), 0.0
            )
            runner.run(self.chain, moves, self._steps)
        self.take_in(self.best)
        self.rounds += 1
        self.fruitless_rounds = 0 if self.height > before + NOTABLE_GAIN else self.fruitless_rounds + 1

    def climb(self, patience: int, stage: str | None = None) -> None:
        control = self._runner.control
        while self.fruitless_rounds < (enough := patience + (self.rounds - self.fruitless_rounds) // 2):
            if control.time_is_up:
                return
            if stage:
                estimate = {"log_score_and_prior": self.height}
                control.progress = Progress(self.fruitless_rounds / enough, stage, estimate.copy)
            self.one_round()


def best_structure(scorer: Scorer, seed: int, control: Control) -> tuple[Structure, list[str]]:
    """And warnings."""
    runner, random = Runner(scorer, seed, control), np.random.default_rng(seed)
    gains = survey.single_gains(runner)
    climber = Climber(runner, runner.chain_at(survey.forest(runner, gains, random, 0), 0), random)
    climber.climb(PATIENCE // 3, "searching")
    finds, tried = survey.probe(runner, gains)
    offer(climber.chain.lists, runner.problem.keys, *finds)
    climber.climb(PATIENCE, "searching")
    if regions := dense_regions(runner, climber.best):
        climber.climb_in(regions, "searching")
        tried = max(tried, regions.parents_tried)
    warnings = [LATE] * control.time_is_up + survey.warnings(tried, scorer.rules.max_parents)
    return climber.best.structure(), warnings

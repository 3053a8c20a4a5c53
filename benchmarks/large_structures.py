"""Structure learning past the exact limit: MCMC beside the bootstrap, and the search beside other searches."""

import json
import math
import os
import warnings

import andrey
import numpy as np
import pyagrum
import pybnesian

from benchmarks import networks, observed, peers
from benchmarks.harness import Table, figure, isolated, peak_bytes, stopwatch
from engine.control import Control
from engine.learning.learn import Wishes, learn
from engine.learning.model import Model
from engine.learning.scoring.scorer import Scorer
from engine.learning.search import search

NETWORKS = ["alarm", "hepar2", "win95pts", "andes", *networks.FOR_LEARNING]
ROWS = 10_000
CLIMBS = 200
BOOTSTRAP_SECONDS = float(os.environ.get("BAYESD_BOOTSTRAP_SECONDS", "20"))
PEER_SECONDS = 30
UNIFORM = Model(prior="uniform")
SEEDS = range(3)


def _varied(frame):
    """The peers refuse constant columns, which change no score."""
    return frame.loc[:, frame.nunique() > 1]


def by_bnlearn(frame, **task):
    files = {"data.csv": observed.csv(_varied(frame)), "task.json": json.dumps(task).encode()}
    return peers.run_r("bnlearn_learning.R", files)


def brier(name, names, edges):
    """The squared error of each pair's being joined, summed over all pairs."""
    truth = [{"from": parent, "to": child, "probability": 1} for parent, child in observed.true_edges(name)]
    difference = observed.edge_matrix(names, edges) - observed.edge_matrix(names, truth)
    return float(((difference + difference.T) ** 2).sum() / 2)


def posterior(chosen):
    """Default settings. bnlearn does as many of its 200 climbs as fit in BAYESD_BOOTSTRAP_SECONDS, and is scaled."""
    table = Table("data", "bayesd, s", "boot.strength, s", "ratio", "climbs run", "Brier, bayesd", "bnlearn")
    for name in filter(chosen, NETWORKS):
        frame = observed.frame(name, ROWS)
        data, names = observed.dataset(frame), list(frame)
        seconds, result = isolated(
            lambda: stopwatch(
                lambda: learn(observed.observations(data), Model(), Wishes(), Control()).result
            ),
            700,
        )
        assert result["converged"]
        climbs = min(
            CLIMBS, math.ceil(BOOTSTRAP_SECONDS / by_bnlearn(frame, name="bootstrap", climbs=1)["seconds"])
        )
        theirs = by_bnlearn(frame, name="bootstrap", climbs=climbs)
        their_seconds = theirs["seconds"] * CLIMBS / climbs
        briers = (brier(name, names, found["edges"]) for found in (result, theirs))
        table.row(name, seconds, their_seconds, table.ratio(their_seconds / seconds), climbs, *briers)


def by_agrum(frame):
    learner = pyagrum.BNLearner(observed.categories(frame))
    learner.useScoreBDeu()
    learner.useNoPrior()
    learner.useGreedyHillClimbing()
    learner.setNumberOfThreads(1)
    seconds, dag = stopwatch(learner.learnDAG)
    return seconds, [tuple(map(learner.nameFromId, arc)) for arc in dag.arcs()]


def _pybnesian(frame):
    categories = observed.categories(frame)
    score, start = pybnesian.BDe(categories, 1), pybnesian.DiscreteBN(list(frame))
    climb = pybnesian.GreedyHillClimbing().estimate
    seconds, network = stopwatch(lambda: climb(pybnesian.ArcOperatorSet(), score, start, epsilon=1e-6))
    return seconds, network.arcs()


def _andrey(frame):
    """Its answer is an equivalence class, all of whose members score alike."""
    warnings.simplefilter("ignore")
    seconds, found = stopwatch(lambda: andrey.ges(frame, score_func="local_score_BDeu"))
    names, marks = list(frame), found.structure.to_numpy()
    pairs = [
        (names[one], names[other], marks[one, other], marks[other, one])
        for one, other in zip(*marks.nonzero())
    ]
    arcs = [(one, other) for one, other, near, far in pairs if near < far]
    links = [(one, other) for one, other, near, far in pairs if near == far and one < other]
    return seconds, pybnesian.PartiallyDirectedGraph(names, arcs, links).to_approximate_dag().arcs()


def _tabu(frame):
    found = by_bnlearn(frame, name="tabu")
    return found["seconds"], found["edges"]


def _log_score(data, edges):
    seen = observed.observations(data)
    structure = [0] * len(seen.domain)
    for parent, child in map(seen.domain.variables, edges):
        structure[child] |= 1 << parent
    return Scorer(seen, UNIFORM._replace(max_parents=30)).structure(tuple(structure)).log_likelihood


class _Watched(Control):
    def __setattr__(self, name, value):
        super().__setattr__(name, value)
        if name == "progress" and value and value.estimate:
            vars(self).setdefault("heights", []).append(
                (self.elapsed, value.estimate()["log_score_and_prior"])
            )


def _search(data, seed, time_limit=600):
    """The score after each round with its time, the last being the result; and the peak memory."""
    control = _Watched(time_limit)
    result = search(observed.observations(data), UNIFORM, seed, control)
    return [*control.heights, (control.elapsed, result["log_score"])], peak_bytes()


def _time_to(score, runs):
    """The median over seeds."""
    return np.median([next((at for at, height in run if height >= score - 1e-4), math.inf) for run in runs])


def searches(chosen):
    """Scores are BDeu above the true structure's. The peers get the columns in the network's order."""
    learners = {"bnlearn tabu": _tabu, "pyAgrum": by_agrum, "pybnesian": _pybnesian, "andrey GES": _andrey}
    table = Table(
        "data",
        *(f"{name}: s, score" for name in learners),
        "bayesd to the best, s",
        "ratio",
        "at its end: s, score",
    )
    for name in filter(chosen, NETWORKS):
        frame = observed.frame(name, ROWS)
        data = observed.dataset(frame)
        truth = _log_score(data, observed.true_edges(name))
        found = [isolated(lambda: learner(_varied(frame)), PEER_SECONDS) for learner in learners.values()]
        found = [own and (own[0], _log_score(data, own[1])) for own in found]
        seconds, best = max(filter(None, found), key=lambda own: (round(own[1], 3), -own[0]))
        runs = [isolated(lambda: _search(data, seed), 700)[0] for seed in SEEDS]
        end = np.median([run[-1][0] for run in runs]), min(run[-1][1] for run in runs)
        *cells, ending = (
            f"{figure(own[0])}, {own[1] - truth:+.0f}" if own else f"over {PEER_SECONDS}"
            for own in (*found, end)
        )
        table.row(name, *cells, _time_to(best, runs), table.ratio(seconds / _time_to(best, runs)), ending)


def munin(_):
    data = observed.dataset(observed.frame("munin", ROWS))
    truth, tabu = _log_score(data, observed.true_edges("munin")), _tabu(observed.frame("andes", ROWS))[0]
    runs, peaks = zip(*(isolated(lambda: _search(data, seed, 10), 60) for seed in SEEDS))
    table = Table(
        "bayesd to munin's true score, s",
        "peak, MB",
        "score above it after 10 s",
        "bnlearn's tabu on andes, s",
    )
    table.row(_time_to(truth, runs), max(peaks) / 1e6, min(run[-1][1] for run in runs) - truth, tabu)


SUITES = {"mcmc": posterior, "search": searches, "munin": munin}

"""Whether the samplers' error bars are true, against exact answers."""

from typing import NamedTuple

import numpy as np

from benchmarks import networks
from benchmarks.harness import Table
from engine.control import Control
from engine.errors import BayesdError
from engine.inference import query
from engine.monte_carlo.stopping import Sampling

NAMES = (
    "asia sachs child insurance alarm hepar2 andes pathfinder pigs water barley diabetes munin munin1 link"
)
QUERIES_PER_NETWORK = 14
TARGETS = 8
# Far below the default of 600 s, to keep the run short; so more would converge by default than do here.
SECONDS = {"rejection": 0.5, "likelihood_weighting": 0.5, "importance": 10, "gibbs": 10}


class Outcome(NamedTuple):
    converged: bool
    exact: np.ndarray
    scores: np.ndarray  # errors, in standard errors


def questions(network, count, seed=0):
    """Evidence and targets. Every other has rare evidence: four variables, each in an unlikely state."""
    random, names = np.random.default_rng(seed), network.domain.names
    for index, (evidence, _) in enumerate(networks.cases(network, count, seed)):
        if index % 2:
            evidence = {}
            for name in random.permutation(names)[:4].tolist():
                row = _answer(network, evidence, [name], "junction_tree")["marginals"][name]
                states = [state for state, probability in row.items() if probability > 0]
                evidence[name] = min(random.choice(states, 2).tolist(), key=row.get)
        yield (
            evidence,
            [name for name in random.permutation(names).tolist() if name not in evidence][:TARGETS],
        )


def _answer(network, evidence, targets, method, seconds=np.inf, **sampling):
    posed = query.pose(network.domain, evidence, targets, sampling=Sampling(**sampling))
    return query.answer(network, posed, method, Control(seconds, threads=2))


def outcome(network, evidence, targets, method, seconds, **sampling):
    exact = _answer(network, evidence, targets, "junction_tree")["marginals"]
    try:
        found = _answer(network, evidence, targets, method, seconds, **sampling)
    except BayesdError:
        return Outcome(False, np.empty(0), np.empty(0))
    tables = exact, found["marginals"], found["standard_errors"]
    truth, estimate, error = (
        np.array([p for row in table.values() for p in row.values()]) for table in tables
    )
    return Outcome(found["converged"], truth, (estimate - truth) / np.maximum(error, 1e-12))


def summary(outcomes):
    """The share converged; and among those, the share within two errors, the largest score and the RMS score.

    The RMS is over middling probabilities that were sampled: Gibbs works some out exactly.
    """
    exact, scores = (
        np.concatenate([found[field] for found in outcomes if found.converged]) for field in (1, 2)
    )
    middling = (exact > 0.01) & (exact < 0.99) & (np.abs(scores) > 1e-6)
    converged = np.mean([found.converged for found in outcomes])
    return (
        converged,
        np.mean(np.abs(scores) <= 2),
        np.abs(scores).max(),
        np.sqrt(np.mean(scores[middling] ** 2)),
    )


def calibration(chosen):
    loaded = map(networks.load, filter(chosen, NAMES.split()))
    cases = [
        (network, *question) for network in loaded for question in questions(network, QUERIES_PER_NETWORK)
    ]
    table = Table("sampler", "queries", "time limit, s", "converged", "within 2 errors", "largest z", "RMS z")
    for method, seconds in SECONDS.items():
        found = summary([outcome(*case, method, seconds, seed=seed) for seed, case in enumerate(cases)])
        table.row(method, len(cases), seconds, f"{found[0]:.1%}", f"{found[1]:.1%}", *found[2:])


SUITES = {"calibration": calibration}

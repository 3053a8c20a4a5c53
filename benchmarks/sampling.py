"""The samplers' speed, beside bnlearn's and pyAgrum's."""

import json
import statistics
import time
from functools import partial

import numpy as np
import pyagrum

from benchmarks import networks, peers
from benchmarks.harness import Table, isolated, timed
from engine.control import Control
from engine.errors import BayesdError
from engine.inference import query
from engine.inference.drawing import draw_dataset
from engine.monte_carlo.stopping import Sampling

NAMES = ["alarm", "hepar2", "andes", "pigs", "munin"]
CASES = 5
RUN_SECONDS = 0.3
FORWARD_CELLS = 100_000_000
ACCURACY = 0.005
FIRST_DRAWS = 2000
PATIENCE = 2.0  # seconds: a sampler that is still not accurate after a run this long is cut off
AGRUM_SAMPLERS = ["WeightedSampling", "ImportanceSampling", "GibbsSampling", "MonteCarloSampling"]
AGRUM_SAMPLERS += [f"Loopy{name}" for name in AGRUM_SAMPLERS]


def _bnlearn(name, **task):
    return peers.run_r(
        "bnlearn.R", {"network.bif": networks.bif(name), "cases.json": json.dumps(task).encode()}
    )


def _evidence(network):
    return [evidence for evidence, _ in networks.cases(network, CASES)]


def _sample(network, method, samples, evidence, threads=1, seed=1):
    posed = query.pose(
        network.domain, {} if method == "forward" else evidence, sampling=Sampling(seed, samples=samples)
    )
    if method == "forward":
        return len(draw_dataset(network, posed.evidence, samples, seed, Control(threads=threads)).columns)
    try:
        return query.answer(network, posed, method, Control(threads=threads))["marginals"]
    except BayesdError:  # no draw was accepted, and they were all drawn the same
        return None


def _rate(network, method, samples, threads=1):
    cases = _evidence(network)
    timing = timed(
        lambda: partial(_sample, network, method, samples, threads=threads), [cases[0], *cases], budget=30
    )
    return samples / timing.mean()


def _rates(network, method):
    """Samples a second on one thread and on two, in runs of about a third of a second."""
    samples = 10_000_000 // len(network.domain)
    for _ in range(2):  # the first guess is mostly set-up time
        samples = int(RUN_SECONDS * _rate(network, method, samples))
    samples = min(samples, FORWARD_CELLS // len(network.domain)) if method == "forward" else samples
    return [_rate(network, method, samples, threads) for threads in (1, 2)]


def draws(chosen):
    """Our times include counting the draws for all marginals; bnlearn's do not."""
    table = Table("network", "sampler", "bayesd, million/s", "bnlearn, million/s", "ratio", "two threads")
    for name in filter(chosen, NAMES):
        network = networks.load(name)
        cases = [{"evidence": evidence} for evidence in _evidence(network)]
        theirs = _bnlearn(name, task="rates", cases=cases, draws=10_000_000 // len(network.domain))
        for method, their_rate in theirs.items():
            one, two = _rates(network, method)
            table.row(
                name, method, one / 1e6, their_rate / 1e6, table.ratio(one / their_rate), f"{two / one:.2f}×"
            )
    table.summarise()


def gibbs(chosen):
    """An update draws one variable anew. pyAgrum is set to update every variable in each of its iterations."""
    table = Table("network", "bayesd, million/s", "pyAgrum, million/s", "ratio", "two threads")
    for name in filter(chosen, NAMES):
        network = networks.load(name)
        free = len(network.domain) - len(_evidence(network)[0])
        one, two = (free * rate for rate in _rates(network, "gibbs"))
        theirs = isolated(partial(_agrum_gibbs_rate, network, free))
        peer_cells = [theirs / 1e6, table.ratio(one / theirs)] if theirs else ["did not finish", ""]
        table.row(name, one / 1e6, *peer_cells, f"{two / one:.2f}×")
    table.summarise()


def _agrum_sampler(kind, network, evidence, seconds):
    sampler = getattr(pyagrum, kind)(network)
    sampler.setEvidence(evidence)
    sampler.setEpsilon(1e-300), sampler.setMinEpsilonRate(1e-300), sampler.setMaxTime(seconds)
    if "Gibbs" in kind:
        sampler.setBurnIn(0), sampler.setNbrDrawnVar(network.size() - len(evidence))
    return sampler


def _agrum_gibbs_rate(network, free):
    built = peers.agrum_network(network)
    sampler = _agrum_sampler("GibbsSampling", built, _evidence(network)[0], PATIENCE)
    sampler.makeInference()
    return free * sampler.nbrIterations() / sampler.currentTime()


def _seconds_to_accuracy(run, effort, exact):
    """The time of the first run, of ever more effort, in which no marginal is further off than ACCURACY."""
    while True:
        start = time.perf_counter()
        found = run(effort)
        seconds = time.perf_counter() - start
        error = (
            max(np.abs(np.subtract(found[name], [*row.values()])).max() for name, row in exact.items())
            if found
            else 1
        )
        if error <= ACCURACY or seconds > PATIENCE:
            return {"seconds": seconds, "reached": bool(error <= ACCURACY)}
        effort *= 2


def _ours_to_accuracy(network, case):
    def run(samples):
        marginals = _sample(network, "importance", samples, case["evidence"], seed=samples)
        return marginals and {name: [*row.values()] for name, row in marginals.items()}

    run(FIRST_DRAWS)
    return _seconds_to_accuracy(run, FIRST_DRAWS, case["marginals"])


def _agrum_to_accuracy(kind, network, case):
    built = peers.agrum_network(network)

    def run(seconds):
        sampler = _agrum_sampler(kind, built, case["evidence"], seconds)
        sampler.makeInference()
        return {name: sampler.posterior(name).tolist() for name in case["marginals"]}

    return _seconds_to_accuracy(run, 0.001, case["marginals"])


def accuracy(chosen):
    """For each case the peer is whichever sampler got there first. One that was cut off counts its last run."""
    table = Table("network", "bayesd, ms", "cut off", "fastest peer, ms", "cut off", "ratio", "fastest was")
    for name in filter(chosen, NAMES):
        network = networks.load(name)
        exact = partial(_sample, network, "junction_tree", None)
        cases = [{"evidence": e, "marginals": isolated(partial(exact, e))} for e in _evidence(network)]
        ours = [isolated(partial(_ours_to_accuracy, network, case)) for case in cases]
        settings = {"first_draws": FIRST_DRAWS, "accuracy": ACCURACY, "patience": PATIENCE}
        theirs = [run | {"by": "bnlearn"} for run in _bnlearn(name, task="accuracy", cases=cases, **settings)]
        for kind in AGRUM_SAMPLERS:
            for index, case in enumerate(cases):
                patience = 0.5 + 2 * min(theirs[index]["seconds"], 1)
                run = isolated(partial(_agrum_to_accuracy, kind, network, case), patience)
                if run and run["reached"]:
                    theirs[index] = min(theirs[index], run | {"by": kind}, key=lambda run: run["seconds"])
                elif index:  # it was far behind on the first two cases, or on this one
                    break
        cells = [
            (
                1e3 * statistics.geometric_mean(run["seconds"] for run in runs),
                sum(not run["reached"] for run in runs),
            )
            for runs in (ours, theirs)
        ]
        winners = ", ".join(sorted({run["by"] for run in theirs}))
        table.row(name, *cells[0], *cells[1], table.ratio(cells[1][0] / cells[0][0]), winners)
    table.summarise()


SUITES = {"draws": draws, "gibbs": gibbs, "time-to-accuracy": accuracy}

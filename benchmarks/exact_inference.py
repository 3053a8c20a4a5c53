"""Exact marginals, from names to names, with fresh evidence for every query."""

import statistics
import tempfile
import time
import timeit
from functools import partial

import numpy as np
import pyagrum

from benchmarks import networks, peers
from benchmarks.harness import Table, fastest, isolated, peak_bytes, timed
from engine.control import Control
from engine.formats.networks import read_network
from engine.inference import query
from engine.inference.junction_tree.planning import whole_plan

CASES = 2000
NAMES = [*networks.PUBLIC, *networks.GENERATED]


def _ours(network, one_target=False, threads=1):
    control = Control(threads=threads)

    def answer(case):
        posed = query.pose(network.domain, case[0], [case[1]] if one_target else None)
        return query.answer(network, posed, "junction_tree", control)["marginals"]

    return answer


def _compare(chosen, one_target, engines_for):
    table = Table("network", "variables", "bayesd, ms", "fastest peer", "peer, ms", "ratio", "differs by")
    for name in filter(chosen, NAMES):
        network = networks.load(name)
        cases = networks.cases(network, CASES)
        peer, theirs = fastest(engines_for(network), cases)
        ours = timed(
            partial(_ours, network, one_target), cases[: len(theirs.seconds) + 1] if theirs else cases
        )
        if theirs is None:
            table.row(name, len(network.domain), 1e3 * ours.mean(), "none finished", "", "", "")
            continue
        gap = max(
            np.abs(np.subtract([*ours.answer[v].values()], own)).max() for v, own in theirs.answer.items()
        )
        shared = len(ours.seconds)
        ratio = table.ratio(theirs.mean(shared) / ours.mean())
        table.row(
            name, len(network.domain), 1e3 * ours.mean(), peer, 1e3 * theirs.mean(shared), ratio, f"{gap:.0e}"
        )
    table.summarise()


def all_marginals(chosen):
    def engines_for(network):
        agrum = {
            name: partial(peers.agrum_all_marginals, network, kind)
            for name, kind in peers.AGRUM_ENGINES.items()
        }
        return agrum | {"bayesian-cpp": partial(peers.cpp_all_marginals, network)}

    _compare(chosen, False, engines_for)


def one_target(chosen):
    def engines_for(network):
        return {
            name: partial(peers.agrum_one_target, network, kind) for name, kind in peers.AGRUM_ENGINES.items()
        }

    _compare(chosen, True, engines_for)


def cold(chosen):
    """From a BIF file to the first answer, with the libraries loaded."""
    table = Table("network", "bayesd, ms", "pyAgrum, ms", "ratio")
    for name in filter(chosen, NAMES):
        network = networks.load(name)
        if len(network.domain) < 100:
            continue
        cases = networks.cases(network, 6)
        with tempfile.NamedTemporaryFile(suffix=".bif") as file:
            file.write(networks.bif(name))
            file.flush()
            engines = {
                peer: partial(_cold_agrum, file.name, kind) for peer, kind in peers.AGRUM_ENGINES.items()
            }
            _, theirs = fastest(engines, cases)
            ours = timed(partial(_cold_ours, file), cases)
        peer_cells = (
            [1e3 * theirs.mean(), table.ratio(theirs.mean() / ours.mean())]
            if theirs
            else ["none finished", ""]
        )
        table.row(name, 1e3 * ours.mean(), *peer_cells)
    table.summarise()


def _cold_ours(file):
    def answer(case):
        file.seek(0)
        return _ours(read_network(file.read()).network)(case)

    return answer


def _cold_agrum(path, engine_type):
    def answer(case):
        loaded = pyagrum.loadBN(path)
        return peers.agrum_marginals(engine_type(loaded), loaded.names(), case[0])

    return answer


def large_trees(chosen):
    """All marginals where the whole tree has over a million cells: cost per cell, memory, and two threads."""
    table = Table("network", "million cells", "ms", "ns per cell", "peak MB", "two threads, ms", "ratio")
    for name in filter(chosen, NAMES):
        network = networks.load(name)
        cells = isolated(lambda network=network: whole_plan(network).cells)
        if cells > 1e6:
            one, two, peak = isolated(partial(_on_one_and_two_threads, network))
            costs = 1e3 * one, 1e9 * one / cells, peak / 2**20
            table.row(name, cells / 1e6, *costs, 1e3 * two, table.ratio(one / two))
    table.summarise()
    print(f"\nOne multiplying pass over memory takes {isolated(_streaming_rate):.2f} ns per cell.")


def _on_one_and_two_threads(network):
    """The median seconds of each over the same cases, and the process's peak memory."""
    cases, medians = networks.cases(network, 15), []
    for threads in (1, 2):
        answer = _ours(network, threads=threads)
        medians.append(statistics.median(timeit.timeit(partial(answer, case), number=1) for case in cases))
    return *medians, peak_bytes()


def _streaming_rate():
    first, second = np.ones((2, 50_000_000))
    start = time.perf_counter()
    for _ in range(10):
        np.multiply(first, second, out=first)
    return 1e9 * (time.perf_counter() - start) / (10 * len(first))


SUITES = {"all-marginals": all_marginals, "one-target": one_target, "cold": cold, "large-trees": large_trees}

"""Whether MCMC is right: against the exact posterior, against itself, and against the truth."""

import itertools
import os
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import observed
from benchmarks.harness import Table
from engine.control import Control
from engine.formats.tables import read_dataset
from engine.learning.knowledge import resolve_knowledge
from engine.learning.learn import Wishes, learn
from engine.learning.model import Model
from engine.observations import learning_order, observations_of

PLOT = Path(__file__).parent.parent / "docs/calibration.svg"
BINS = np.array([0, 0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.98, 1.001])


def _edges(data, model, method, seed=0, knowledge=None):
    seen = observations_of(data, learning_order(data.domain, data.domain.names), "state")
    model = model._replace(knowledge=resolve_knowledge(seen.domain, **knowledge or {}))
    result = learn(seen, model, Wishes(method, seed=seed), Control(threads=os.cpu_count())).result
    assert result["exact"] or result["converged"]
    return observed.edge_matrix(data.domain.names, result["edges"])


def _cases():
    for name, columns, sizes in (
        ("child", 20, (100, 1000, 100_000)),
        ("insurance", 24, (1000, 10_000, 100_000)),
    ):
        for rows in sizes:
            yield name, f"{rows:,} rows", observed.dataset(observed.frame(name, rows, columns)), None
    data = observed.dataset(observed.frame("child", 1000))
    names = data.domain.names
    tiers = {
        "tiers": [names[10:15], names[:5]],
        "required": [[names[12], names[3]]],
        "forbidden": [names[5:7]],
    }
    yield "child", "1,000 rows, constraints", data, tiers
    if corpus := os.environ.get("BAYESD_CORPUS"):
        for name in ("zoo", "nltcs", "mushroom"):
            yield name, "", read_dataset(Path(corpus, f"data/{name}.csv").read_bytes())[0], None


def against_exact(chosen):
    table = Table("data", "", "largest error in three seeds", "mean time, s")
    for name, detail, data, knowledge in _cases():
        if chosen(name):
            exact, start = _edges(data, Model(), "exact", knowledge=knowledge), time.perf_counter()
            errors = [
                np.abs(_edges(data, Model(), "mcmc", seed, knowledge) - exact).max() for seed in range(3)
            ]
            table.row(name, detail, max(errors), (time.perf_counter() - start) / 3)


def across_seeds(chosen):
    table = Table("data", "edges listed", "within 0.05 over five seeds", "largest range")
    for name in filter(chosen, ("alarm", "hepar2", "andes")):
        data = observed.dataset(observed.frame(name, 10_000))
        runs = np.array([_edges(data, Model(), "mcmc", seed) for seed in range(5)])
        ranges = np.ptp(runs, axis=0)[runs.max(axis=0) > 0]
        table.row(name, f"{len(ranges):,}", f"{(ranges <= 0.05).mean():.2%}", ranges.max())


def _from_the_prior(random, variables, rows):
    """Each variable takes up to two parents by the fair prior, until that gives a DAG. Tables are K2's: uniform."""
    while True:
        counts = random.integers(0, 3, variables)
        others = (np.delete(np.arange(variables), child) for child in range(variables))
        parents = [random.permutation(own)[:count] for own, count in zip(others, counts)]
        adjacency = np.zeros((variables, variables))
        for child, own in enumerate(parents):
            adjacency[own, child] = 1
        if not np.linalg.matrix_power(adjacency, variables).any():
            break
    states, chances = np.zeros((variables, rows), np.int64), random.random((variables, rows))
    tables = random.random((variables, 4))
    for _, (child, own) in itertools.product(range(variables), enumerate(parents)):
        states[child] = chances[child] < tables[child, 2 ** np.arange(len(own)) @ states[own]]
    return adjacency, pd.DataFrame(states.T).add_prefix("V")


def _plot(points):
    def at(given, found):
        return 50 + 300 * given, 320 - 300 * found

    shapes = ['<path d="M50 20V320H350M50 320L350 20" fill="none" stroke="#888"/>']
    for tick in (0, 0.5, 1):
        shapes.append(
            f'<text x="{at(tick, 0)[0]:g}" y="338">{tick}</text><text x="34" y="{at(0, tick)[1] + 4:g}">{tick}</text>'
        )
    for given, found, error in points:
        x, y = at(given, found)
        shapes.append(f'<path d="M{x:.1f} {y - 600 * error:.1f}v{1200 * error:.1f}" stroke="#0072b2"/>')
        shapes.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.5" fill="#0072b2"/>')
    shapes.append('<text x="200" y="358">probability given</text>')
    shapes.append('<text transform="translate(14 170) rotate(-90)">share of edges present</text>')
    lettering = 'font-family="sans-serif" font-size="13" text-anchor="middle"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="370" height="370" {lettering}>'
    PLOT.write_text("\n".join([head, '<rect width="370" height="370" fill="white"/>', *shapes, "</svg>\n"]))


def calibration(_):
    """100 networks of 30 binary variables and 200 rows. It also draws the plot in the docs."""
    random, given, present = np.random.default_rng(0), [], []
    while len(given) < 100:
        adjacency, frame = _from_the_prior(random, 30, 200)
        if (frame.nunique() == 2).all():
            given.append(_edges(observed.dataset(frame), Model("k2", max_parents=2), "mcmc", len(given)))
            present.append(adjacency)
    given, present = np.ravel(given), np.ravel(present)
    table, points = Table("edges", "mean probability", "present"), []
    for low, high in itertools.pairwise(BINS):
        chosen = (low <= given) & (given < high)
        mean, share = given[chosen].mean(), present[chosen].mean()
        points.append((mean, share, np.sqrt(mean * (1 - mean) / chosen.sum())))
        table.row(f"{chosen.sum():,}", mean, share)
    _plot(points)


SUITES = {"mcmc-against-exact": against_exact, "mcmc-seeds": across_seeds, "mcmc-calibration": calibration}

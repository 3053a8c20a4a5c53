"""The exact posterior over structures."""

import numpy as np
import sumu

from benchmarks import networks
from benchmarks.harness import Table, timed
from engine.control import Control
from engine.formats.tables import read_dataset
from engine.learning.families import Subsets, score_families
from engine.learning.learn import learn
from engine.learning.model import Model
from engine.learning.observations import observations_of

MODEL = Model(score="bdeu", prior="uniform", max_parents=4)
ROWS = 1000


def _dataset(name, columns):
    network = networks.load(name)
    states = networks.draws(network, ROWS, np.random.default_rng(0))[:columns]
    lines = [network.domain.names[:columns], *states.T.astype(str)]
    return read_dataset("\n".join(map(",".join, lines)).encode())[0]


def _observations(dataset):
    return observations_of(dataset, range(len(dataset.domain)), gaps_are_states=False)


def _ours(dataset):
    result = learn(_observations(dataset), MODEL, "exact", 25, 0, Control())
    edges = np.zeros((len(dataset.domain),) * 2)
    for edge in result["edges"]:
        edges[tuple(dataset.domain.variables([edge["from"], edge["to"]]))] = edge["probability"]
    return edges


def _sumu_scores(dataset):
    """Our scores in sumu's layout: by variable, and by subset of the other variables."""
    count, subsets = len(dataset.domain), Subsets.of(dataset.domain.sizes)
    families = score_families(
        _observations(dataset), MODEL, subsets, subsets.allowed(MODEL.max_parents, np.inf), Control()
    )
    scores = np.full((count, 1 << count), -np.inf)
    scores[:, families.parent_sets] = families.log_likelihood.T
    return np.array([row[np.arange(1 << count) >> variable & 1 == 0] for variable, row in enumerate(scores)])


def _sumu_edges(posteriors):
    count = len(posteriors)
    has_parent = np.arange(1 << count - 1) >> np.arange(count - 1)[:, None] & 1
    return np.array([np.insert(has_parent @ np.exp(row), child, 0) for child, row in enumerate(posteriors)]).T


def exact_posterior(chosen):
    """Our time includes scoring, the 25 best structures and the evidence. sumu is given its scores."""
    table = Table("data", "columns", "bayesd, s", "sumu.aps, s", "ratio")
    for name, columns in [("child", 14), ("child", 16), ("hepar2", 16)]:
        if chosen(name):
            dataset = _dataset(name, columns)
            scores = _sumu_scores(dataset)
            ours = timed(lambda: _ours, [dataset] * 11)
            theirs = timed(lambda: lambda given: sumu.aps(given, normalize=True), [scores] * 4, seconds=300)
            assert np.allclose(ours.answer, _sumu_edges(theirs.answer), atol=1e-6)
            table.row(name, columns, ours.mean(), theirs.mean(), table.ratio(theirs.mean() / ours.mean()))


SUITES = {"exact-posterior": exact_posterior}

"""Tables for a given structure."""

from collections.abc import Sequence

import numpy as np

from engine.learning.model import Model
from engine.learning.observations import Observations
from engine.network import Network, table_shapes


def fit(observations: Observations, parents: Sequence[Sequence[int]], model: Model) -> Network:
    """Each table is the posterior mean under the model's prior, from the rows in which its variable was not set."""
    domain, tables = observations.domain, []
    for variable, (rows, columns) in enumerate(table_shapes(domain, parents)):
        family = [*parents[variable], variable]
        cells = np.ravel_multi_index(
            tuple(observations.codes[family]), [domain.sizes[member] for member in family]
        )
        counts = np.bincount(
            cells, observations.counts * ~observations.was_set[variable], rows * columns
        ).reshape(rows, columns)
        weights = counts + model.pseudo_count(rows * columns)
        tables.append(weights / weights.sum(axis=1, keepdims=True))
    return Network(domain, parents, tables)

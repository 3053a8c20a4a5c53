"""Tables drawn from networks, in the forms that each learner takes."""

import numpy as np
import pandas as pd

from benchmarks import networks
from engine.formats.tables import read_dataset
from engine.observations import learning_order, observations_of


def frame(name, rows, columns=None, seed=0):
    network = networks.load(name)
    states = networks.draws(network, rows, np.random.default_rng(seed))
    return pd.DataFrame(dict(zip(network.domain.names[:columns], states.astype(np.uint8))))


def with_gaps(table, share, seed=0):
    return table.astype("Int64").mask(np.random.default_rng(seed).random(table.shape) < share)


def labelled(table):
    return ("s" + table.astype(str)).mask(table.isna())


def csv(table):
    return labelled(table).to_csv(index=False).encode()


def dataset(table):
    return read_dataset(csv(table))[0]


def observations(data, gaps="integrate"):
    return observations_of(data, learning_order(data.domain, data.domain.names), gaps)


def categories(table):
    """pybnesian reads only categories that are Python strings."""
    distinct = {name: np.unique(column, return_inverse=True) for name, column in table.items()}
    return pd.DataFrame(
        {
            name: pd.Categorical.from_codes(codes, pd.Index(values.astype(str), dtype=object))
            for name, (values, codes) in distinct.items()
        }
    )


def edge_matrix(names, edges):
    places, matrix = {name: place for place, name in enumerate(names)}, np.zeros((len(names),) * 2)
    for edge in edges:
        matrix[places[edge["from"]], places[edge["to"]]] = edge["probability"]
    return matrix


def true_edges(name):
    network = networks.load(name)
    names = network.domain.names
    return [(names[parent], child) for child, own in zip(names, network.parents) for parent in own]

"""Datasets and networks made ready to store, whether they were uploaded or a job made them."""

from collections.abc import Sequence

from engine.dataset import Dataset
from engine.formats import stored
from engine.network import Network
from workers.store.records import Collection, Draft


def dataset_draft(dataset: Dataset, name: str | None, notes: Sequence[str] = ()) -> Draft:
    variables = [
        {"name": column.name, "states": column.states, "missing": dataset.missing(column)}
        for column in dataset.variables
    ]
    description = {
        "name": name or "dataset",
        "rows": dataset.observations,
        "notes": notes,
        "variables": variables,
    }
    return Draft.of(Collection.DATASETS, description, stored.pack_dataset(dataset))


def network_draft(network: Network, name: str | None, notes: Sequence[str] = ()) -> Draft:
    names = network.domain.names
    variables = [
        {"name": own_name, "states": states, "parents": [names[parent] for parent in parents]}
        for own_name, states, parents in zip(names, network.domain.states, network.parents)
    ]
    description = {"name": name or "network", "notes": notes, "variables": variables}
    return Draft.of(Collection.NETWORKS, description, stored.pack_network(network))

"""Datasets and networks made ready to store, whether they were uploaded or a job made them."""

from collections.abc import Sequence

from engine.dataset import Dataset
from engine.formats import stored
from engine.network import Network
from engine.profile import outline_of, profile
from workers.store.records import Collection, Draft


def dataset_draft(dataset: Dataset, name: str | None, notes: Sequence[str] = ()) -> Draft:
    variables = []
    for variable, column in enumerate(dataset.variables):
        counts = dataset.state_counts(column)
        variables.append(
            dataset.domain.entry(variable) | {"counts": counts, "missing": dataset.observations - sum(counts)}
        )
    summary = {
        "name": name or "dataset",
        "rows": dataset.observations,
        "notes": notes,
        "variables": variables,
    }
    set_aside = {column.name: column.set_aside for column in dataset.columns if column.set_aside}
    return Draft.of(
        Collection.DATASETS,
        summary | {"set_aside": set_aside},
        stored.pack_dataset(dataset),
        options=dataset.options,
    )


def network_draft(network: Network, name: str | None, notes: Sequence[str] = ()) -> Draft:
    variables = [outline_of(network, variable) for variable in range(len(network.domain))]
    summary = {"name": name or "network", "notes": notes, "variables": variables}
    return Draft.of(Collection.NETWORKS, summary, stored.pack_network(network), **profile(network))

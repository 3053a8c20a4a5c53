"""What a running job may touch: its owner's records, the records it makes, and its control."""

from dataclasses import dataclass, field
from typing import Any

from cachetools import LRUCache

from engine.control import Control
from engine.dataset import Dataset
from engine.formats import stored
from engine.network import Network
from workers.store.records import Collection, Draft, Records

CACHE_BYTES = 512 * 2**20
# A plan lives as long as its network, so it counts towards the cache.
PLAN_BYTES = 4_000_000
PLAN_BYTES_PER_VARIABLE = 16_000


def _footprint(network: Network) -> int:
    return (
        PLAN_BYTES
        + 2 * sum(table.nbytes for table in network.tables)
        + PLAN_BYTES_PER_VARIABLE * len(network.tables)
    )


_networks: LRUCache[str, Network] = LRUCache(CACHE_BYTES, getsizeof=_footprint)


@dataclass
class Workspace:
    records: Records
    owner: str
    control: Control
    created: list[Draft] = field(default_factory=list)
    draws: dict[str, Any] | None = None  # DAGs from a posterior, which stay with the job beside its result

    def name(self, collection: Collection, record_id: str) -> str:
        return str(self.records.summary(self.owner, collection, record_id)["name"])

    def dataset(self, dataset_id: str) -> Dataset:
        return stored.unpack_dataset(self.records.content(self.owner, Collection.DATASETS, dataset_id))

    def network(self, network_id: str) -> Network:
        """Networks never change, so a cached one will do as long as it is still there and the owner's."""
        self.records.fields(self.owner, Collection.NETWORKS, network_id)
        network = _networks.get(network_id)
        if network is None:
            network = stored.unpack_network(self.records.content(self.owner, Collection.NETWORKS, network_id))
            if _footprint(network) <= CACHE_BYTES:
                _networks[network_id] = network
        return network

    def create(self, draft: Draft) -> str:
        """The record is stored together with the job's result, or not at all."""
        self.created.append(draft)
        return draft.id

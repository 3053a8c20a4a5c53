"""What the chains have been through, in batches of equal length. When there are many, each two become one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.compiled import FloatMatrix, IntArray
from engine.learning.mcmc.runner import Samples
from engine.monte_carlo.errors import Stretch

MOST_BATCHES = 32
KEPT_PER_BATCH = 24  # DAGs of each chain
WARM_UP = 0.2  # the share of the run that is left out


class Batch(NamedTuple):
    sweeps: int
    edges: IntArray  # those that occurred, as child·n + parent
    counts: FloatMatrix  # by edge and chain
    kept: list[list[IntArray]]  # by chain: evenly spaced DAGs, as their edges
    log_weights: FloatMatrix  # of those, by chain

    @classmethod
    def of(cls, by_chain: Sequence["Batch"]) -> "Batch":
        edges = np.unique(np.concatenate([own.edges for own in by_chain]))
        counts = np.hstack([_counts_over(own, edges) for own in by_chain])
        kept = [dags for own in by_chain for dags in own.kept]
        return cls(by_chain[0].sweeps, edges, counts, kept, np.vstack([own.log_weights for own in by_chain]))

    @classmethod
    def of_one_chain(cls, samples: Samples) -> "Batch":
        edges, counts = np.unique(samples.edges, return_counts=True)
        ends, chosen = samples.sizes.cumsum(), _evenly(len(samples.sizes))
        kept = [samples.edges[ends[at] - samples.sizes[at] : ends[at]].copy() for at in chosen]
        return cls(
            len(ends), edges, counts[:, None].astype(np.float64), [kept], samples.log_weights[None, chosen]
        )


def joined(batches: Sequence[Batch]) -> Batch:
    edges = np.unique(np.concatenate([batch.edges for batch in batches]))
    kept = [[dag for own in chain for dag in own] for chain in zip(*(batch.kept for batch in batches))]
    counts = np.sum([_counts_over(batch, edges) for batch in batches], axis=0)
    log_weights = np.hstack([batch.log_weights for batch in batches])
    return Batch(sum(batch.sweeps for batch in batches), edges, counts, kept, log_weights)


def thinned(batch: Batch) -> Batch:
    chosen = _evenly(len(batch.kept[0]))
    return batch._replace(
        kept=[[own[at] for at in chosen] for own in batch.kept], log_weights=batch.log_weights[:, chosen]
    )


class History:
    def __init__(self, batches: Sequence[Batch] = ()) -> None:
        self.batches = list(batches)

    def add(self, batch: Batch) -> None:
        self.batches.append(batch)
        if len(self.batches) == MOST_BATCHES:
            self.batches = [thinned(joined(pair)) for pair in zip(self.batches[::2], self.batches[1::2])]

    @property
    def _after_warm_up(self) -> list[Batch]:
        return self.batches[int(WARM_UP * len(self.batches)) :]

    def means(self) -> tuple[IntArray, FloatMatrix]:
        """The edges seen after the warm-up, and how often each was there in each batch of each chain."""
        edges = np.unique(np.concatenate([batch.edges for batch in self._after_warm_up]))
        return edges, np.hstack([_counts_over(batch, edges) / batch.sweeps for batch in self._after_warm_up])

    def window(self) -> tuple[Batch, Stretch, Stretch]:
        """The run after its warm-up, and the two halves of that."""
        batches = self._after_warm_up
        middle = (len(batches) + 1) // 2
        halves = joined(batches[:middle]), joined(batches[middle:] or batches)
        whole = joined(halves)
        first, second = (Stretch(half.sweeps, _counts_over(half, whole.edges)) for half in halves)
        return whole, first, second


def _counts_over(batch: Batch, edges: IntArray) -> FloatMatrix:
    counts = np.zeros((len(edges), batch.counts.shape[1]))
    counts[edges.searchsorted(batch.edges)] = batch.counts
    return counts


def _evenly(count: int) -> list[int]:
    kept = min(count, KEPT_PER_BATCH)
    return [(index + 1) * count // kept - 1 for index in range(kept)]

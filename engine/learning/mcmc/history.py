"""What the chains have been through, in batches of equal length. When there are many, each two become one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from engine.compiled import FloatArray, FloatMatrix, IntArray
from engine.learning.mcmc.runner import Samples
from engine.monte_carlo.errors import Stretch

MOST_BATCHES = 32
KEPT_PER_BATCH = 24  # DAGs of each chain; the first batches have as many sweeps
WARM_UP = 0.2  # the share of the run that is left out


class Sample(NamedTuple):
    edges: IntArray
    log_weight: float
    counts: FloatArray | None  # for its tables, in the completion that it was drawn with


class Batch(NamedTuple):
    sweeps: int
    edges: IntArray  # those that occurred, as child·n + parent
    counts: FloatMatrix  # by edge and chain
    kept: list[list[Sample]]  # by chain, evenly spaced

    @classmethod
    def of(cls, by_chain: Sequence["Batch"]) -> "Batch":
        edges = np.unique(np.concatenate([own.edges for own in by_chain]))
        counts = np.hstack([_counts_over(own, edges) for own in by_chain])
        return cls(by_chain[0].sweeps, edges, counts, [dags for own in by_chain for dags in own.kept])

    @classmethod
    def of_one_chain(
        cls, samples: Samples, kept: slice, count: Callable[[IntArray], FloatArray | None]
    ) -> "Batch":
        edges, counts = np.unique(samples.edges, return_counts=True)
        ends = samples.sizes.cumsum()
        dags = [samples.edges[end - size : end].copy() for end, size in zip(ends[kept], samples.sizes[kept])]
        own = list(map(Sample, dags, samples.log_weights[kept].tolist(), map(count, dags)))
        return cls(len(ends), edges, counts[:, None].astype(np.float64), [own])

    @property
    def draws(self) -> int:
        return sum(map(len, self.kept))


def joined(batches: Sequence[Batch], thinning: int = 1) -> Batch:
    edges, places = np.unique(np.concatenate([batch.edges for batch in batches]), return_inverse=True)
    counts = np.zeros((len(edges), len(batches[0].kept)))
    np.add.at(counts, places, np.concatenate([batch.counts for batch in batches]))
    kept = [
        [dag for own in chain for dag in own][::-thinning][::-1]
        for chain in zip(*(batch.kept for batch in batches))
    ]
    return Batch(sum(batch.sweeps for batch in batches), edges, counts, kept)


class History:
    def __init__(self, batches: Sequence[Batch] = ()) -> None:
        self.batches = list(batches)

    def add(self, batch: Batch) -> None:
        self.batches.append(batch)
        if len(self.batches) == MOST_BATCHES:
            self.batches = [joined(pair, thinning=2) for pair in zip(self.batches[::2], self.batches[1::2])]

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
        whole = joined(halves[: len(batches)])
        first, second = (Stretch(half.sweeps, _counts_over(half, whole.edges)) for half in halves)
        return whole, first, second


def _counts_over(batch: Batch, edges: IntArray) -> FloatMatrix:
    counts = np.zeros((len(edges), batch.counts.shape[1]))
    counts[edges.searchsorted(batch.edges)] = batch.counts
    return counts

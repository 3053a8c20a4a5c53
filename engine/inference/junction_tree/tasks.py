"""The buckets' work cut into tasks, in an order in which threads seldom wait for each other."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from engine.compiled import FloatMatrix, IntArray, Record, kernel, record_type

TASK_CELLS = 4096
MOST_TASKS = 32  # for one bucket in one direction
NONE = -1

BUCKET = record_type(
    "variable states state_start parent message clique block blocks first_input end_input collections distributions"
)
TASK = record_type("bucket first end", "cells_before")  # collects some blocks, or distributes some states

Buckets = Annotated[NDArray[np.void], BUCKET, 1]
Tasks = Annotated[NDArray[np.void], TASK, 1]


def schedule(buckets: Buckets, threads: int = 1) -> tuple[Tasks, int]:
    """All collections and then all distributions, and how many of the tasks are collections.

    One thread follows the order of elimination, and finds messages still in its cache. For more, tasks are
    sorted by the earliest time at which they could start, which puts independent branches side by side.
    """
    starts = np.zeros((2, len(buckets)))
    collections, distributions = _divide(buckets, starts)
    tasks = np.empty(collections + distributions, TASK)
    if threads == 1:
        order = np.concatenate((np.arange(len(buckets)), np.arange(len(buckets))[::-1]))
    else:
        order = starts.argsort(axis=1, kind="stable").ravel()
    _fill(buckets, order, tasks)
    return tasks, collections


@kernel
def _divide(buckets: Buckets, starts: FloatMatrix) -> tuple[int, int]:
    collections, distributions = 0, 0
    for position in range(1, len(buckets)):
        bucket: Record = buckets[position]
        cells = bucket.states * bucket.block * bucket.blocks
        parts = max(1, min(cells // TASK_CELLS, MOST_TASKS))
        bucket.collections, bucket.distributions = min(parts, bucket.blocks), min(parts, bucket.states)
        collections, distributions = collections + bucket.collections, distributions + bucket.distributions
        if bucket.parent != NONE:
            starts[0, bucket.parent] = max(starts[0, bucket.parent], starts[0, position] + cells)
    for position in range(len(buckets) - 1, 0, -1):
        if buckets[position].parent != NONE:
            parent = buckets[buckets[position].parent]
            starts[1, position] = (
                starts[1, buckets[position].parent] + parent.states * parent.block * parent.blocks
            )
    return collections, distributions


@kernel
def _fill(buckets: Buckets, order: IntArray, tasks: Tasks) -> None:
    index, cells = 0, 0.0
    for step, position in enumerate(order):
        bucket: Record = buckets[position]
        collecting = step < len(buckets)
        parts, extent = (
            (bucket.collections, bucket.blocks) if collecting else (bucket.distributions, bucket.states)
        )
        for part in range(parts):
            task: Record = tasks[index]
            task.bucket, task.first, task.end = position, extent * part // parts, extent * (part + 1) // parts
            task.cells_before = cells
            cells += bucket.states * bucket.block * bucket.blocks / parts
            index += 1

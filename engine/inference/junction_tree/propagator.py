"""A tree together with the memory to propagate over it, and the threads that do."""

import functools
import math
import threading

import numpy as np

from engine.compiled import FloatArray, aligned, unchecked
from engine.control import Control
from engine.errors import ImpossibleEvidence
from engine.inference.evidence import Evidence
from engine.inference.junction_tree.propagation import FINISHED_TASKS, NEXT_BATCH, STATUS, Run, work
from engine.inference.junction_tree.tasks import schedule
from engine.inference.junction_tree.tree import Tree
from engine.network import FlatNetwork

SMALL_CELLS = 300_000  # below this, waking a second thread costs more than it saves
CELLS_PER_CALL = 1e8
LOG_CELLS_PER_CALL = 5e6
KEPT_CELLS = 2**25


class _Memory(threading.local):
    """Fresh memory costs a page fault every few hundred cells, so large trees take turns with the same."""

    cells = np.empty(0)

    def take(self, count: int) -> FloatArray:
        if count > KEPT_CELLS:
            return np.empty(count)
        if not len(self.cells):
            self.cells = aligned(KEPT_CELLS)  # the system supplies only the pages that get used
        return self.cells


_memory = _Memory()


class Propagator:
    """Set `roles`, call `run`, and read `state` before anything else runs on this thread.

    One that is `kept` owns its memory, and runs again at little more than the cost of its sums.
    Variables that are MAXIMISED, not summed, need `logs` and the last places in the order.
    """

    def __init__(
        self, network: FlatNetwork, tree: Tree, threads: int = 1, logs: bool = False, kept: bool = False
    ) -> None:
        self.small = is_small(tree)
        self.roles = np.zeros(len(network.sizes), np.int64)
        self._threads, self._logs = 1 if self.small else threads, logs
        self.tree = tree if self._threads == 1 else tree._replace(schedule=schedule(tree.buckets, threads))
        self._observed, self._weights = np.empty_like(self.roles), np.empty(network.state_start[-1])
        cells = 2 * tree.message_cells + tree.stored_cells + self._threads * tree.room_cells
        self.state = self._plain = Run(
            network.tables,
            False,
            self._threads == 1,
            Evidence(self._observed, self._weights, 0.0),
            self.roles,
            np.empty(len(tree.buckets), STATUS),
            np.empty(FINISHED_TASKS + len(tree.buckets), np.int64),
            np.empty(cells) if kept else _memory.take(cells),
            np.zeros(len(self._weights)),
        )
        if self.small:  # this is a reference cycle, which would keep a large tree's memory until a collection
            self._run_small = self._first_small_run

    def run(self, evidence: Evidence, control: Control) -> float:
        """Returns log P(evidence)."""
        self._observed[...] = evidence.observed
        if len(evidence.weights):
            self._weights[:] = evidence.weights
        self.state, log_evidence = self._plain, math.nan
        if not self._logs:
            log_evidence = self._run_small() if self.small else self._run_in_stages(CELLS_PER_CALL, control)
        if math.isnan(log_evidence):
            self.state = self._in_logs
            log_evidence = self._run_in_stages(LOG_CELLS_PER_CALL, control)
        if log_evidence == -math.inf:
            raise ImpossibleEvidence
        return log_evidence + evidence.log_scale

    @functools.cached_property
    def _in_logs(self) -> Run:
        with np.errstate(divide="ignore"):
            return self._plain._replace(tables=np.log(self._plain.tables), logs=True)

    def _first_small_run(self) -> float:
        arguments = self.tree, self._plain, True, len(self.tree.schedule.batches), 0
        log_evidence = work(*arguments)
        self._run_small = functools.partial(unchecked(work), *arguments)
        return log_evidence

    def _run_in_stages(self, stage_cells: float, control: Control) -> float:
        tree, run, end = self.tree, self.state, 0
        cells_before = tree.schedule.batches["cells_before"]
        work(tree, run, True, 0, 0)
        while end < len(cells_before):
            control.report(cells_before[end] / (cells_before[-1] + 1), "propagating")
            run.counters[NEXT_BATCH] = end
            end = int(cells_before.searchsorted(cells_before[end] + stage_cells))
            control.map(functools.partial(work, tree, run, False, end), range(self._threads))
        return work(tree, run, False, end, 0)


def is_small(tree: Tree) -> bool:
    return bool(tree.schedule.batches["cells_before"].max(initial=0) < 2 * SMALL_CELLS)

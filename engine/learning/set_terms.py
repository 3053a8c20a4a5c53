"""The one statistic that every score is made of.

For a set of variables S and a pseudo-count a, the term is Σ over the cells of S of lgamma(count + a) − lgamma(a).
For BIC, marked by a = 0, it is Σ count·log(count).

Empty cells add nothing, so the rows are partitioned into the cells that occur, one variable at a time.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.compiled import ByteMatrix, FloatMatrix, IndexArray, IndexMatrix, IntArray, helper, kernel
from engine.control import Control
from engine.intrinsics import count_bits, lowest_bit
from engine.learning.observations import Observations

ROWS_PER_CALL = 20_000_000
TALLIED_COUNTS = 64  # most cells have small counts, and equal counts share one lgamma


class Table(NamedTuple):
    codes: ByteMatrix
    counts: IntArray
    rows_by_state: IndexMatrix  # for each variable, the rows sorted by its state


class Partitions(NamedTuple):
    """A stack. Level d splits the rows by the d highest variables of the set at hand."""

    sets: IntArray
    cell_totals: IntArray
    cell_of_row: IndexMatrix
    newest_part: IndexArray  # by cell of the level above: the last cell that was split from it
    cell_counts: IntArray
    tallies: IntArray


def set_terms(
    observations: Observations, sets: IntArray, pseudo_counts: FloatMatrix, control: Control
) -> FloatMatrix:
    """A term for each set, given as a bit mask, and each of its pseudo-counts. Sorted sets share most work."""
    codes, rows = observations.codes, len(observations.counts)
    table = Table(codes, observations.counts, np.array([c.argsort(kind="stable") for c in codes], np.uint32))
    levels = int(np.bitwise_count(sets).max()) + 1
    terms = np.empty_like(pseudo_counts)
    step = max(8, ROWS_PER_CALL // (rows + 100))

    def compute(start: int) -> None:
        control.report(start / len(sets), "scoring")
        stack = Partitions(
            np.zeros(levels, np.int64),
            np.ones(levels, np.int64),
            np.zeros((levels, rows), np.uint32),
            np.empty(rows, np.uint32),
            np.empty(rows + 1, np.int64),
            np.zeros(TALLIED_COUNTS, np.int64),
        )
        part = slice(start, start + step)
        _terms(table, stack, sets[part], pseudo_counts[part], terms[part])

    control.map(compute, range(0, len(sets), step))
    return terms


@kernel
def _terms(
    table: Table, stack: Partitions, sets: IntArray, pseudo_counts: FloatMatrix, terms: FloatMatrix
) -> None:
    for index, members in enumerate(sets):
        size = count_bits(np.uint64(members))
        for level in range(1, size + 1):
            prefix = members
            for _ in range(size - level):
                prefix &= prefix - 1
            if stack.sets[level] != prefix or level == size:
                stack.sets[level] = prefix
                _split(table, stack, level, lowest_bit(np.uint64(prefix)))
        if size == 0:
            stack.cell_counts[1] = table.counts.sum()
        counts = stack.cell_counts[1 : stack.cell_totals[size] + 1]
        for column in range(terms.shape[1]):
            terms[index, column] = _term(counts, pseudo_counts[index, column], stack.tallies)


@helper
def _split(table: Table, stack: Partitions, level: int, variable: int) -> None:
    """Split the cells of the level above by `variable`. `cell_counts` numbers the new cells from 1."""
    above, here, codes = stack.cell_of_row[level - 1], stack.cell_of_row[level], table.codes[variable]
    for cell in range(stack.cell_totals[level - 1]):
        stack.newest_part[cell] = 0
    cells, cells_of_earlier_states, state = 0, 0, 0
    for row in table.rows_by_state[variable]:
        if codes[row] != state:
            state, cells_of_earlier_states = codes[row], cells
        part = stack.newest_part[above[row]]
        if part <= cells_of_earlier_states:
            cells += 1
            part = stack.newest_part[above[row]] = np.uint32(cells)
            stack.cell_counts[part] = 0
        stack.cell_counts[part] += table.counts[row]
        here[row] = part - 1
    stack.cell_totals[level] = cells


@helper
def _term(counts: IntArray, pseudo_count: float, tallies: IntArray) -> float:
    """Scores are differences of these large sums, so the rounding error is carried along (Kahan)."""
    empty = math.lgamma(pseudo_count) if pseudo_count else 0.0
    total, error = 0.0, 0.0
    for count in counts:
        if count < TALLIED_COUNTS:
            tallies[count] += 1
        else:
            total, error = _add(total, error, _cell_term(count, pseudo_count) - empty)
    for count in range(1, TALLIED_COUNTS):
        if tallies[count]:
            total, error = _add(total, error, tallies[count] * (_cell_term(count, pseudo_count) - empty))
            tallies[count] = 0
    return total


@helper
def _cell_term(count: int, pseudo_count: float) -> float:
    return math.lgamma(count + pseudo_count) if pseudo_count else count * math.log(count)


@helper
def _add(total: float, error: float, value: float) -> tuple[float, float]:
    corrected = value - error
    return total + corrected, ((total + corrected) - total) - corrected

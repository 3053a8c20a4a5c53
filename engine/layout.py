"""Where the cells of many tables lie in one flat array. The tables may be a network's, or those of many structures."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from engine.compiled import FloatArray, IntArray, helper, kernel
from engine.domain import Domain
from engine.lane_math import exp

Family = tuple[int, Sequence[int]]  # a variable and its parents

LEAST_DRAWN = 1e-30  # so that a drawn table rules nothing out


class Layout(NamedTuple):
    """A table has a row for each combination of parent states, the last parent changing fastest."""

    sizes: IntArray  # by variable
    state_start: IntArray
    children: IntArray  # by family
    parent_start: IntArray
    parents: IntArray
    strides: IntArray  # how far one state of that parent moves in the table
    table_start: IntArray

    @classmethod
    def of(cls, domain: Domain, families: Sequence[Family]) -> "Layout":
        sizes, cells = domain.sizes, []
        strides: list[int] = []
        for child, parents in families:
            steps = list(
                accumulate((sizes[parent] for parent in reversed(parents)), int.__mul__, initial=sizes[child])
            )
            cells.append(steps.pop())
            strides += reversed(steps)
        lists = (
            sizes,
            domain.state_start,
            [child for child, _ in families],
            [0, *accumulate(len(parents) for _, parents in families)],
            list(chain.from_iterable(parents for _, parents in families)),
            strides,
            [0, *accumulate(cells)],
        )
        return cls._make(np.array(values, np.int64) for values in lists)

    @property
    def cells(self) -> IntArray:
        return np.diff(self.table_start)

    def row_widths(self, families: IntArray | slice = slice(None)) -> IntArray:
        """For each row of these families' tables, laid end to end."""
        widths = self.sizes[self.children[families]]
        return widths.repeat(self.cells[families] // widths)

    def tables(self, values: FloatArray) -> list[FloatArray]:
        parts = np.split(values, self.table_start[1:-1])
        return [part.reshape(-1, width) for part, width in zip(parts, self.sizes[self.children].tolist())]


def row_totals(values: FloatArray, widths: IntArray) -> FloatArray:
    return np.add.reduceat(values, widths.cumsum() - widths)


def normalised(values: FloatArray, widths: IntArray) -> FloatArray:
    return values / row_totals(values, widths).repeat(widths)


def log_gamma_draws(concentrations: FloatArray, random: np.random.Generator) -> FloatArray:
    """A row of these, made to sum to one, is a draw from its Dirichlet. As logs they survive tiny concentrations."""
    larger = np.log(random.standard_gamma(concentrations + 1))
    return larger - random.standard_exponential(len(larger)) / concentrations


def drawn_tables(concentrations: FloatArray, widths: IntArray, random: np.random.Generator) -> FloatArray:
    values = log_gamma_draws(concentrations, random)
    _rows_from_logs(values, widths)
    return values


@kernel
def _rows_from_logs(values: FloatArray, widths: IntArray) -> None:
    start = 0
    for width in widths:
        row_from_logs(values[start : start + width])
        start += width


@helper
def row_from_logs(row: FloatArray) -> None:
    largest, total = row[0], 0.0
    for value in row:
        largest = max(largest, value)
    for state in range(len(row)):
        row[state] = max(exp(row[state] - largest), LEAST_DRAWN)
        total += row[state]
    for state in range(len(row)):
        row[state] /= total

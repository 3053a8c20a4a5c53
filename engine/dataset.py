"""A table of observations that keeps every cell as it was written."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.compiled import IntArray
from engine.domain import Domain
from engine.errors import quoted

MISSING = -1


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    values: Sequence[str]  # the distinct cells of the source
    cells: NDArray[np.unsignedinteger[Any]]  # for each row, an index into `values`
    states: Sequence[str] = ()  # none, for a column that is not a variable
    state_of_value: Sequence[int] = ()  # for each of `values`, an index into `states`, or MISSING
    set_aside: str | None = None  # why it is not a variable
    variables_of_value: Sequence[Sequence[str]] | None = (
        None  # in a record of experiments: what each value says was set
    )

    @property
    def note(self) -> str:
        return f"Column {quoted(self.name)} was set aside: {self.set_aside}."

    def codes(self) -> NDArray[np.int16]:
        """The state of each row, or MISSING."""
        return np.array(self.state_of_value, np.int16).take(self.cells)


@dataclass(frozen=True, eq=False)
class Dataset:
    columns: Sequence[Column]
    counts: IntArray | None = None  # how often each row was seen, if not once

    @cached_property
    def variables(self) -> list[Column]:
        return [column for column in self.columns if column.states]

    @cached_property
    def domain(self) -> Domain:
        return Domain(
            [column.name for column in self.variables], [column.states for column in self.variables]
        )

    @property
    def intervention_record(self) -> Column | None:
        return next((column for column in self.columns if column.variables_of_value is not None), None)

    @property
    def observations(self) -> int:
        return len(self.columns[0].cells) if self.counts is None else int(self.counts.sum())

    def missing(self, column: Column) -> int:
        """How many observations lack a value in `column`."""
        if MISSING not in column.state_of_value:
            return 0
        gaps = column.codes() == MISSING
        return int(gaps.sum() if self.counts is None else self.counts[gaps].sum())

"""Columns that say something about their row: how often it was seen, or what an experiment set."""

import dataclasses
import re

import numpy as np

from engine import limits
from engine.compiled import IntArray
from engine.dataset import Column
from engine.errors import InvalidInput, TooLarge, quoted, suggestion
from engine.formats.tables.options import ColumnOptions
from engine.formats.tables.reading import plain_column
from engine.formats.tables.scanning import Cells
from engine.formats.tables.table import Table

_WHOLE_NUMBER = re.compile(r"([0-9]{1,9})(?:\.0*)?")


def counts_of(column: Cells, options: ColumnOptions, table: Table) -> IntArray:
    # Counts are whole, so a point before three digits is in doubt whatever the separator.
    cautious = dataclasses.replace(table, separator=";")
    numbers, _ = cautious.numbers(
        column,
        ~column.is_date & (column.unit == 0) & ~np.isnan(np.fmin(*column.readings.T)),
        False,
        options,
        insist=True,
    )
    if (wrong := ~((numbers >= 0) & (numbers == numbers.round()))).any():
        raise InvalidInput(f"{table.where(column, wrong)}. A count must be a whole number, 0 or more.")
    counts = numbers.clip(max=2 * limits.OBSERVATIONS).take(column.cells)
    if counts.sum() > limits.OBSERVATIONS:
        raise TooLarge(f"The counts add up to more than the limit of {limits.OBSERVATIONS:,}.")
    if not counts.any():
        raise InvalidInput("Every count is 0, so the table holds no observations.")
    return counts.astype(np.int64)


def intervention_record(column: Cells, table: Table) -> Column:
    """A cell lists columns by name, or by number from 1. It is empty or 0 where nothing was set."""
    names = [other.name for other in table.columns]
    names = names if names[0] else names[1:]  # row names were added to the table that the numbers are about
    others = set(names) - {column.name, ""}

    def position(word: str) -> int | None:
        return int(match[1]) if (match := _WHOLE_NUMBER.fullmatch(word)) else None

    def meant(word: str, index: int) -> str:
        at = position(word)
        if len(found := others & {word, names[at - 1] if at and at <= len(names) else None}) != 1:
            fault = (
                "could be a name or a number. Rename that column"
                if found
                else "is no other column's name or number"
            )
            raise InvalidInput(
                f"{table.where(column, np.arange(len(column.texts)) == index)}, but {quoted(word)} {fault}."
                f"{'' if found else suggestion(word, others)}",
                "unknown_variable",
            )
        return found.pop()

    def words(cell: str) -> list[str]:
        parts = [cell] if cell in others else [part.strip() for part in re.split(r"[,;|+]", cell)]
        found = [word for part in parts for word in ([part] if part in others else part.split())]
        return [word for word in found if word in others or position(word) != 0]

    settings = [[meant(word, index) for word in words(cell)] for index, cell in enumerate(column.texts)]
    return dataclasses.replace(plain_column(column, column.blank), variables_of_value=settings)

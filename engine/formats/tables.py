"""From a table file to a dataset."""

import re

import numpy as np

from engine import limits
from engine.compiled import IntArray
from engine.dataset import Column, Dataset
from engine.domain import repeated
from engine.errors import InvalidInput, TooLarge, listed, quoted, suggestion
from engine.formats import delimited
from engine.formats.columns import number, trimmed, with_states
from engine.formats.text import decoded, unreadable

_LIKE_A_COUNT = re.compile(r"n|counts?|freq|frequency", re.IGNORECASE)
_PERHAPS_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}\.000")


def read_dataset(content: bytes, count_column: str | None = None) -> tuple[Dataset, list[str]]:
    """The dataset, and a note on every decision taken about it."""
    columns, notes = delimited.read(decoded(content))
    _check_header(columns)
    counts = None
    if count_column is not None:
        counts = _counts(columns, count_column)
        notes.append(f"Column {quoted(count_column)} says how often each row was seen.")
    elif likely := [column.name for column in columns if _LIKE_A_COUNT.fullmatch(column.name)]:
        notes.append(
            f"Every row counts once. If {quoted(likely[0])} says how often a row was seen, name it as the count_column."
        )
    observations = Dataset(columns, counts).observations
    for index, column in enumerate(columns):
        if column.name != count_column:
            columns[index], own_notes = with_states(column, observations)
            notes += own_notes
    dataset = Dataset(columns, counts)
    if not dataset.variables:
        raise InvalidInput(" ".join(["No column can be used as a variable.", *notes[:5]]), "no_variables")
    return dataset, notes


def _check_header(columns: list[Column]) -> None:
    if twice := repeated(column.name for column in columns if column.name):
        raise unreadable(
            f"The header names {listed(twice)} twice. The first line must name each column once."
        )
    if not len(columns[0].cells):
        raise unreadable("The table has a header but no rows.")
    if len(columns) > 1 and all(column.name in column.values for column in columns):
        raise unreadable(
            "Every name in the first line occurs again in its column. Add a header if there is none, "
            "or remove the lines that repeat it."
        )
    first = columns[0]
    if len(columns) == 1 and {len(text.split()) for text in (first.name, *first.values[:100])} == {
        max(2, len(first.name.split()))
    }:
        raise unreadable("The columns seem to be separated by spaces. Separate them by commas or tabs.")


def _counts(columns: list[Column], name: str) -> IntArray:
    by_name = {column.name: column for column in columns}
    if name not in by_name:
        raise InvalidInput(
            f"There is no column {quoted(name)} to take counts from.{suggestion(name, by_name)}",
            "unknown_variable",
        )
    column = by_name[name]
    numbers = [number(trimmed(value)) for value in column.values]
    for index, (value, count) in enumerate(zip(column.values, numbers)):
        if count is None or count < 0 or count != int(count) or _PERHAPS_THOUSANDS.fullmatch(trimmed(value)):
            raise InvalidInput(
                f"Row {int(np.argmax(column.cells == index)) + 1} has the count {quoted(value)}. "
                "A count must be a whole number, 0 or more, with no separator between thousands."
            )
    counts = np.array(numbers, np.float64).take(column.cells)
    if counts.sum() > limits.OBSERVATIONS:
        raise TooLarge(f"The counts add up to more than the limit of {limits.OBSERVATIONS:,}.")
    if not counts.any():
        raise InvalidInput("Every count is 0, so the table holds no observations.")
    last_row = {trimmed(column.values[column.cells[-1]]).lower() for column in columns}
    if 2 * counts[-1] == counts.sum() and last_row & {"total", "grand total", "sum"}:
        raise InvalidInput("The last row is the total of the others. Remove it.")
    return counts.astype(np.int64)

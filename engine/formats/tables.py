"""From a table file to a dataset."""

import dataclasses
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


def read_dataset(
    content: bytes, count_column: str | None = None, intervention_column: str | None = None
) -> tuple[Dataset, list[str]]:
    """The dataset, and a note on every decision taken about it."""
    columns, notes = delimited.read(decoded(content))
    _check_header(columns)
    counts = None
    if intervention_column is not None and _named(columns, intervention_column).name == count_column:
        raise InvalidInput("The count_column and the intervention_column must differ.")
    if count_column is not None:
        counts = _counts(columns, count_column)
        notes.append(f"Column {quoted(count_column)} says how often each row was seen.")
    elif likely := [column.name for column in columns if _LIKE_A_COUNT.fullmatch(column.name)]:
        notes.append(
            f"Every row counts once. If {quoted(likely[0])} says how often a row was seen, name it as the count_column."
        )
    observations = Dataset(columns, counts).observations
    for index, column in enumerate(columns):
        if column.name == intervention_column:
            columns[index] = _with_interventions(column, [other.name for other in columns])
            notes.append(f"Column {quoted(column.name)} says which variables an experiment set in each row.")
        elif column.name != count_column:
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


def _named(columns: list[Column], name: str) -> Column:
    by_name = {column.name: column for column in columns}
    if name not in by_name:
        raise InvalidInput(
            f"There is no column {quoted(name)}.{suggestion(name, by_name)}", "unknown_variable"
        )
    return by_name[name]


def _with_interventions(column: Column, names: list[str]) -> Column:
    """A cell lists columns by name, or by number from 1. It is empty or 0 where nothing was set."""
    others = set(names) - {column.name, ""}

    def meant(word: str, index: int) -> str:
        position = number(word)
        by_position = (
            names[int(position) - 1]
            if position and 0 < position <= len(names) and position % 1 == 0
            else None
        )
        if len(found := others & {word, by_position}) != 1:
            fault = (
                "could be a name or a number. Rename that column"
                if found
                else "is no other column's name or number"
            )
            raise InvalidInput(
                f"Row {int(np.argmax(column.cells == index)) + 1} says that {quoted(word)} was set, which {fault}."
                f"{'' if found else suggestion(word, others)}",
                "unknown_variable",
            )
        return found.pop()

    def words(cell: str) -> list[str]:
        parts = [cell] if cell in others else [part.strip() for part in re.split(r"[,;|+]", cell)]
        found = [word for part in parts for word in ([part] if part in others else part.split())]
        return [word for word in found if word in others or number(word) != 0]

    cells = enumerate(map(trimmed, column.values))
    return dataclasses.replace(
        column, variables_of_value=[[meant(word, index) for word in words(cell)] for index, cell in cells]
    )


def _counts(columns: list[Column], name: str) -> IntArray:
    column = _named(columns, name)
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

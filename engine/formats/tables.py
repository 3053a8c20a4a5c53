"""From a table file to a dataset: which columns are variables, and what their states are."""

import dataclasses
import re
from decimal import Decimal

import numpy as np

from engine import limits
from engine.compiled import IntArray
from engine.dataset import MISSING, Column, Dataset
from engine.domain import repeated
from engine.errors import InvalidInput, TooLarge, listed, quoted, suggestion
from engine.formats import delimited
from engine.formats.text import decoded, unreadable

MISSING_MARKS = frozenset(["", "?", "NA", "N/A", "NaN", "null"])
MOST_WHOLE_NUMBERS = 20

_NUMBER = re.compile(r"[+-]?(?:[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})(?:[eE][+-]?[0-9]{1,2})?")


def read_dataset(content: bytes, count_column: str | None = None) -> tuple[Dataset, list[str]]:
    """The dataset, and a note on every decision taken about it."""
    columns = delimited.read(decoded(content))
    if twice := repeated(column.name for column in columns if column.name):
        raise unreadable(
            f"The header names {listed(twice)} twice. The first line must name each column once."
        )
    if not len(columns[0].cells):
        raise unreadable("The table has a header but no rows.")
    notes: list[str] = []
    counts = None
    if count_column is not None:
        counts = _counts(columns, count_column)
        notes.append(f"Column {quoted(count_column)} says how often each row was seen.")
    dataset = Dataset(columns, counts)
    coded = [
        column if column.name == count_column else _with_states(column, dataset.observations, notes)
        for column in columns
    ]
    dataset = Dataset(coded, counts)
    if not dataset.variables:
        raise InvalidInput(" ".join(["No column can be used as a variable.", *notes[:5]]), "no_variables")
    return dataset, notes


def _counts(columns: list[Column], name: str) -> IntArray:
    by_name = {column.name: column for column in columns}
    if name not in by_name:
        raise InvalidInput(
            f"There is no column {quoted(name)} to take counts from.{suggestion(name, by_name)}",
            "unknown_variable",
        )
    column = by_name[name]
    numbers = [_number(value.strip()) for value in column.values]
    for index, number in enumerate(numbers):
        if number is None or number < 0 or number != int(number):
            raise InvalidInput(
                f"Row {int(np.argmax(column.cells == index)) + 1} has the count {quoted(column.values[index])}. "
                "A count must be a whole number, 0 or more."
            )
    counts = np.array(numbers, np.float64).take(column.cells)
    if counts.sum() > limits.OBSERVATIONS:
        raise TooLarge(f"The counts add up to more than the limit of {limits.OBSERVATIONS:,}.")
    if not counts.any():
        raise InvalidInput("Every count is 0, so the table holds no observations.")
    return counts.astype(np.int64)


def _with_states(column: Column, observations: int, notes: list[str]) -> Column:
    """The column as a variable; or unchanged, with a note on why it is none."""
    subject = f"Column {quoted(column.name)}"
    trimmed = [value.strip() for value in column.values]
    present = sorted(set(trimmed) - MISSING_MARKS)
    numbers = _numbers(present)
    if numbers is None:
        labels = dict(zip(present, present))
    else:
        labels = {text: str(int(numbers[text])) for text in sorted(present, key=numbers.__getitem__)}
    states = list(dict.fromkeys(labels.values()))

    reason = None
    if not column.name:
        subject, reason = "A column", "it has no name"
    elif not present:
        reason = "it holds no values"
    elif numbers is not None and any(number != int(number) for number in numbers.values()):
        reason = "it holds measurements. Put them in a few bins to use it"
    elif numbers is not None and len(states) > MOST_WHOLE_NUMBERS:
        reason = f"it holds {len(states):,} different numbers. Put them in at most {MOST_WHOLE_NUMBERS} bins to use it"
    elif len(states) > min(limits.COLUMN_STATES, max(MOST_WHOLE_NUMBERS, observations / 2)):
        reason = f"with {len(states):,} different values it looks like identifiers or free text"
    if reason:
        notes.append(f"{subject} was set aside: {reason}.")
        return column

    if marks := sorted(MISSING_MARKS.intersection(trimmed)):
        notes.append(f"{subject} has missing values, written as {listed(marks)}.")
    if respelt := [value for value, text in zip(column.values, trimmed) if labels.get(text, value) != value]:
        notes.append(f"{subject}: {listed(respelt)} lost padding or took the plain form of a whole number.")
    state_of = {text: states.index(label) for text, label in labels.items()}
    return dataclasses.replace(
        column, states=states, state_of_value=[state_of.get(text, MISSING) for text in trimmed]
    )


def _number(text: str) -> Decimal | None:
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def _numbers(texts: list[str]) -> dict[str, Decimal] | None:
    """The value of each text, if all are numbers."""
    return {text: Decimal(text) for text in texts} if all(map(_NUMBER.fullmatch, texts)) else None

"""Rows and columns that are no part of the data: empty ones, footnotes and totals."""

import re
from collections.abc import Sequence

import numpy as np

from engine import limits
from engine.compiled import BoolArray
from engine.domain import repeated
from engine.errors import InvalidInput, TooLarge, listed, quoted
from engine.formats.tables.delimited import FOOTNOTES
from engine.formats.tables.reading import MOST_WHOLE_NUMBERS
from engine.formats.tables.scanning import Cells
from engine.formats.text import ambiguous, unreadable

_FRACTION_OR_DATE = re.compile(r"-?[0-9]*[.,][0-9]+|[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}\b.*")
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum|summe|gesamt|totaal|totale", re.IGNORECASE)


def without_empty_parts(columns: list[Cells]) -> tuple[list[Cells], list[str]]:
    columns = [column for column in columns if column.name or not column.blank.all()]
    if all(column.blank.all() for column in columns):
        raise unreadable("The table has a header but no rows.")
    if not all(column.blank.any() for column in columns):
        return columns, []
    later_filled = np.zeros(len(columns[0].cells), np.bool_)
    for column in columns[1:]:
        later_filled |= ~column.blank[column.cells]
    kept = later_filled | ~columns[0].blank[columns[0].cells]
    notes = [] if kept.all() else ["Empty rows were left out."]
    if later_filled.any():  # lone texts under the table, after an empty row
        end = len(kept) - int(later_filled[::-1].argmax())
        end += int(kept[end:].argmin()) if not kept[end:].all() else len(kept)
        footnotes = columns[0].cells[end:][kept[end:]]
        if 0 < len(footnotes) <= FOOTNOTES and not np.isin(footnotes, columns[0].cells[:end]).any():
            notes.append(
                f"The text under the table, from {quoted(columns[0].texts[int(footnotes[0])])}, was left out."
            )
            kept[end:] = False
    return (columns if kept.all() else [column.keeping(kept) for column in columns]), notes


def check_names(columns: list[Cells], header_guessed: bool) -> None:
    names = [column.name for column in columns if column.name]
    if max(map(len, names), default=0) > limits.NAME_CHARACTERS:
        raise TooLarge(f"A column's name is longer than the limit of {limits.NAME_CHARACTERS:,} characters.")
    if header_guessed and len(names) > 1 and _look_like_data([column for column in columns if column.name]):
        raise ambiguous(
            f'The names {listed(names)} look like a row of data. Set "header" to 0 if the table has none, or else '
            "to its row's number. Remove any rows that repeat it."
        )
    if twice := repeated(names):
        raise unreadable(
            f'The header names {listed(twice)} twice. Give each column its own name, or set "header" to the '
            "right row's number; 0 is for none."
        )


def _look_like_data(columns: list[Cells]) -> bool:
    if len(columns) > 2 and all(column.name == str(at) for at, column in enumerate(columns)):
        return False  # as pandas names them
    measured = [bool(_FRACTION_OR_DATE.fullmatch(column.name)) for column in columns]
    alike = [own or _is_among_its_cells(column) for own, column in zip(measured, columns)]
    # In a column where nothing occurs twice, neither would the first cell.
    unlike = sum(not own and len(column.texts) < len(column.cells) for own, column in zip(alike, columns))
    return sum(alike) > max(1, unlike) and (any(measured) or not unlike)


def _is_among_its_cells(column: Cells) -> bool:
    if re.fullmatch("-?[0-9]+", column.name) and len(column.texts) > MOST_WHOLE_NUMBERS:
        number = float(column.name)
        return bool((column.readings <= number).any() and (column.readings >= number).any())
    return column.name in column.texts


def rows_to_keep(columns: list[Cells], skip_rows: Sequence[int] | None) -> tuple[BoolArray | None, list[str]]:
    """None for all. Unless the user names the rows to skip, that is a last row of totals."""
    kept = np.ones(len(columns[0].cells), np.bool_)
    if skip_rows is None and (column := _under_units(columns)):
        raise ambiguous(
            f"Row 1 has {quoted(column.texts[int(column.cells[0])])} in column {quoted(column.name)}, above numbers, "
            'and may hold units or captions. Set "skip_rows" to 1 to leave it out, or leave that empty to keep it.'
        )
    if skip_rows is None and _ends_in_total(columns):
        kept[-1] = False
        return kept, [
            'The last row is the total of the others, and was left out. "skip_rows" overrides that.'
        ]
    if not skip_rows:
        return None, []
    if not all(0 < abs(row) <= len(kept) for row in skip_rows):
        raise InvalidInput(
            f'"skip_rows" counts the data\'s rows from 1 to {len(kept):,}, or from -1 at the end.'
        )
    kept[[row - (row > 0) for row in skip_rows]] = False
    if not kept.any():
        raise InvalidInput('"skip_rows" leaves no rows.')
    return kept, [f"{len(kept) - kept.sum():,} row(s) were skipped."]


def _under_units(columns: list[Cells]) -> Cells | None:
    """A column of numbers but for its first cell, if that row has no number, nor any value that occurs again."""
    filled = [column for column in columns if not column.marked[column.cells[0]]]
    captions = [column for column in filled if not column.placeholder[column.cells[0]]]
    found = None
    for column in captions or filled:  # a dash stands for no unit
        first, words = column.cells[0], np.isnan(column.readings).all(axis=1) & ~column.marked
        if not words[first] or first in column.cells[1:]:
            return None
        if words.sum() == 1 and (~column.marked).sum() > 2 and len(columns) > 1:
            found = found or column
    return found


def _ends_in_total(columns: list[Cells]) -> bool:
    """Whether the last row alone is labelled as a total, and holds a column's sum or nothing else."""
    filled = [column for column in columns if column.name and not column.blank[column.cells[-1]]]
    label = next(
        (column for column in filled[:3] if _TOTAL.fullmatch(column.texts[int(column.cells[-1])])), None
    )
    if label is None or (label.cells == label.cells[-1]).sum() > 1:
        return False
    with np.errstate(all="ignore"):
        sums = [
            np.isclose(
                np.nansum(column.readings[column.cells[:-1]], axis=0), column.readings[column.cells[-1]], 1e-3
            ).any()
            for column in filled
        ]
    return any(sums) or len(filled) == 1 < len(columns)

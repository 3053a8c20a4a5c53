"""What a column means: which cells are gaps, whether it has states or bins, and whether it is a variable at all."""

import dataclasses
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import orjson
import polars as pl
from numpy.typing import NDArray

from engine import limits
from engine.compiled import BoolArray, FloatArray
from engine.cuts import Cuts, choose_cuts
from engine.dataset import MISSING, UNKNOWN, Column, PackedTexts
from engine.errors import InvalidInput, TooLarge, listed, quoted, suggestion
from engine.formats.tables.options import ColumnOptions
from engine.formats.tables.scanning import Cells
from engine.formats.tables.table import Table, numeric_values
from engine.formats.text import ambiguous
from engine.recoding import spelling_key, state_finder

MOST_WHOLE_NUMBERS = 20
MOST_STRAYS = 10  # different texts among measurements that are taken for slips, and not for a mixed column

_ROW_NAMES = re.compile(r"|Unnamed: 0|\.\.\.1|__index_level_0__")  # as R and pandas leave them
_IDENTIFIER = re.compile(r"(?i:(?:.*[\W_])?(?:id|uuid))|.*[a-z0-9](?:Id|ID)")
_CODE = re.compile(r"(?i:(?:.*[\W_])?(?:code|zip|zipcode|postcode|phone|ssn|no\.?|nr\.?))")


def plain_column(cells: Cells, gaps: BoolArray) -> Column:
    """One that is not a variable."""
    values = PackedTexts(orjson.dumps(cells.values.to_list()))
    return Column(cells.name, values, cells.cells, np.where(gaps, MISSING, UNKNOWN).astype(np.int16))


def interpreted(cells: Cells, options: ColumnOptions, table: Table) -> tuple[Column, list[str]]:
    """The column, and notes on what was decided."""
    reading = _Reading(cells, options, table)
    column = reading.column()
    if column.set_aside:
        return column, [column.note]
    if marks := cells.texts_of(column.state_of_value == MISSING):
        reading.notes.append(f"{reading.subject} has missing values, written as {listed(marks)}.")
    return column, reading.notes


class _Reading:
    def __init__(self, cells: Cells, options: ColumnOptions, table: Table) -> None:
        self.cells, self.options, self.table = cells, options, table
        self.subject = f"Column {quoted(cells.name)}"
        self.kept = self._among([*options.not_missing, *(options.states or ())])
        self.gaps = (cells.marked & ~self.kept) | self._among(options.missing)
        self.numeric, self.dates = numeric_values(cells, ~self.gaps)
        self.numbers, self.notes = table.numbers(cells, self.numeric, self.dates, options, insist=False)
        self.strays = ~(self.gaps | self.numeric | (cells.placeholder & ~self.kept))
        self.mostly_numeric = self.numeric.sum() > self.strays.sum()

    def _among(self, texts: Sequence[str]) -> BoolArray:
        if not texts:
            return np.zeros(len(self.cells.texts), np.bool_)
        numbers = pl.Series(texts, dtype=pl.String).cast(pl.Float64, strict=False).to_numpy()
        same_number = np.isin(np.fmin(*self.cells.readings.T), numbers) & ~self.cells.is_date
        return np.asarray(self.cells.texts.is_in(texts).to_numpy() | same_number)

    @cached_property
    def distinct(self) -> FloatArray:
        return np.unique(
            np.where(np.isnan(self.numbers), self.cells.readings[:, 0], self.numbers)[self.numeric]
        )

    @cached_property
    def whole(self) -> bool:
        return not self.dates and bool(
            (np.isfinite(self.distinct) & (self.distinct == self.distinct.round())).all()
        )

    @cached_property
    def weights(self) -> NDArray[Any]:
        return np.bincount(self.cells.cells, self.table.counts, len(self.gaps))

    def column(self) -> Column:
        if reason := self._reason_to_set_aside():
            return self._set_aside(reason)
        if self.options.type == "bins":
            return self._binned()
        if self.options.type == "states" or not self._is_measured():
            return self._with_states()
        if self.strays.sum() > MOST_STRAYS:
            return self._set_aside("it mixes numbers with text, as codes do")
        return self._binned()

    def _reason_to_set_aside(self) -> str | None:
        if _ROW_NAMES.fullmatch(self.cells.name) and not (self.cells.name and self.options.type):
            return "it has no name"
        if self.options.type == "ignore":
            return 'its "type" is "ignore"'
        if self.gaps.all() and not (self.options.states or self.options.cuts):
            return "it holds no values"
        one_per_row = len(self.gaps) == self.table.observations > 2
        if one_per_row and not self.options.type and _IDENTIFIER.fullmatch(self.cells.name):
            return "it identifies the rows"
        return None

    def _is_measured(self) -> bool:
        if not self.mostly_numeric or (len(self.distinct) == 1 and not self.strays.any()):
            return False
        if self.whole:
            return len(self.distinct) > MOST_WHOLE_NUMBERS and not self._are_codes()
        grades = len(self.gaps) <= min(MOST_WHOLE_NUMBERS, self.table.observations / 5)
        return not (grades and self.strays.any())

    def _are_codes(self) -> bool:
        """Whole numbers that name things: by the column's name, by leading zeros, or by counting the rows."""
        low, high, name = self.distinct[0], self.distinct[-1], self.cells.name
        counter = high - low + 1 == len(self.distinct) == self.table.observations
        like_ages_or_years = 1 < low < 100 or 1800 <= low <= 2100
        padded = self.cells.texts.str.contains("^0[0-9]{3,}$").any()
        return bool(
            _IDENTIFIER.fullmatch(name)
            or _CODE.fullmatch(name)
            or padded
            or (counter and not like_ages_or_years)
        )

    def _column(self, **fields: Any) -> Column:
        numbers = self.numbers if self.numeric.any() else None
        return dataclasses.replace(
            plain_column(self.cells, self.gaps), numbers=numbers, dates=self.dates, **fields
        )

    def _set_aside(self, reason: str) -> Column:
        return self._column(set_aside=reason)

    def _insist_on_numbers(self) -> None:
        if np.isnan(self.numbers[self.numeric]).any():
            self.table.numbers(self.cells, self.numeric, self.dates, self.options, insist=True)

    def _binned(self) -> Column:
        self._insist_on_numbers()
        options, binning = self.options, None
        if options.cuts is None:
            binning = options.bins, options.binning
            cuts = choose_cuts(self.numbers, self.weights, *binning, self.dates)
        elif (
            cuts := Cuts.of(options.cuts, f"column {quoted(self.cells.name)}")
        ).dates != self.dates and self.numeric.any():
            raise InvalidInput(
                f"{self.subject} holds {'dates' if self.dates else 'numbers'}, so its cuts must too."
            )
        states = options.states or cuts.labels()
        if not cuts.fit(states):
            raise InvalidInput(
                f'{self.subject} has {len(cuts.points) + 1} bins, so "states" must name that many.'
            )
        codes = np.where(np.isnan(self.numbers), MISSING, cuts.bins(self.numbers)).astype(np.int16)
        strays = self.strays | (self.numeric & np.isnan(self.numbers))
        if strays.sum() <= len(states):  # cells may name their bins, as in an exported sample
            for index in np.flatnonzero(strays).tolist():
                if (text := self.cells.texts[index]) in states:
                    codes[index], strays[index] = states.index(text), False
        if strays.any():
            raise ambiguous(
                f"{self.table.where(self.cells, strays)}, among {'dates' if self.dates else 'numbers'}. Correct it, "
                'list it as "missing", leave its row out by "skip_rows", or set the column\'s "type".'
            )
        rule = (
            {"quantile": "of about equal counts", "width": "of equal width"}[options.binning]
            if binning
            else "as given"
        )
        self.notes.append(
            f"{self.subject} was put in {len(cuts.points) + 1} bin(s) {rule}: {listed(states)}."
        )
        return self._column(
            states=states, state_of_value=codes, cuts=cuts, binning=None if options.states else binning
        )

    def _with_states(self) -> Column:
        present = (
            np.flatnonzero(~self.gaps).tolist() if (~self.gaps).sum() <= 8 * limits.COLUMN_STATES else None
        )
        labels = {} if present is None else self._labels(present)
        count = (~self.gaps).sum() if present is None else len(set(labels.values()))
        repeats = count <= MOST_WHOLE_NUMBERS or 2 * count <= self.weights[~self.gaps].sum()
        too_long = any(len(label) > limits.NAME_CHARACTERS for label in labels.values())
        if not self.options.type and (count > limits.COLUMN_STATES or too_long or not repeats):
            return self._set_aside(f"with {count:,} different values it looks like identifiers or free text")
        if count > limits.COLUMN_STATES or too_long:
            raise TooLarge(
                f"{self.subject} has {count:,} states. The limit is {limits.COLUMN_STATES}, "
                f"of at most {limits.NAME_CHARACTERS:,} characters each."
            )
        states = self.options.states or sorted(set(labels.values()), key=_natural_order)
        find, texts = state_finder(states), self.cells.texts.to_list()
        codes, respelt = np.full(len(texts), MISSING, np.int16), set()
        for index, label in labels.items():
            found = find(texts[index]) if self.options.states else None
            if found is None and (found := find(label)) is None:
                raise InvalidInput(
                    f'{self.table.where(self.cells, np.arange(len(texts)) == index)}, which is none of its "states". '
                    f'Add it, or list it as "missing".{suggestion(label, states)}',
                    "unknown_state",
                )
            codes[index] = found
            respelt |= {texts[index]} - {states[found]}
        if respelt:
            self.notes.append(
                f"{self.subject}: {listed(sorted(respelt))} took the spelling of an equal value. "
                '"as_written" overrides that.'
            )
        return self._column(states=states, state_of_value=codes)

    def _labels(self, present: list[int]) -> dict[int, str]:
        """The state of each value: the commonest spelling of its word, or the plainest of its number."""
        texts = self.cells.texts.to_list()
        if self.options.as_written:
            return {index: texts[index] for index in present}
        keys: dict[int, str | float] = {index: spelling_key(texts[index]) for index in present}
        if self.mostly_numeric and not self.dates and (self.whole or not self.strays.any()):
            self._insist_on_numbers()
            plain = self.numeric & (self.cells.unit == 0) & ~np.isnan(self.numbers)
            keys |= {index: float(self.numbers[index]) + 0 for index in np.flatnonzero(plain).tolist()}
        spellings: dict[str | float, Counter[str]] = {key: Counter() for key in keys.values()}
        contested = len(spellings) < len(keys)
        for index, key in keys.items():
            spellings[key][texts[index]] += self.weights[index] if contested else 1
        chosen = {key: _spelling(key, uses) for key, uses in spellings.items()}
        return {index: chosen[key] for index, key in keys.items()}


def _spelling(key: str | float, uses: Counter[str]) -> str:
    if isinstance(key, float):  # leading zeros are part of a code
        return max((text for text in uses if re.fullmatch("0[0-9]+", text)), key=len, default=f"{key:.15g}")
    return max(uses, key=lambda text: (uses[text], text))


def _natural_order(label: str) -> tuple[Any, ...]:
    """By the number that it starts with, if any; then as text, in which 9 comes before 10."""
    start = re.match(r"([<>]?)=? ?(-?[0-9]+(?:\.[0-9]+)?(?:e[+-][0-9]+)?)", label)
    leading = (float(start[2]), ["<", "", ">"].index(start[1])) if start else (np.inf, 0)
    return (
        leading,
        [part.zfill(30) if part.isdigit() else part for part in re.split("([0-9]+)", label)],
        label,
    )

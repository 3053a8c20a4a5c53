"""What every table reader returns: named columns of cells, which have no meaning yet."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from engine import limits
from engine.dataset import Indices
from engine.errors import TooLarge, magnitude

# A number that a program wrote, such as 1.234, gets one more digit so that it cannot be taken for thousands.
_LIKE_THOUSANDS = r"^(-?[1-9][0-9]{0,2}\.[0-9]{3})$"


class SourceColumn(NamedTuple):
    name: str
    values: pl.Series  # distinct, in no particular order
    cells: Indices


class Source(NamedTuple):
    columns: list[SourceColumn]
    notes: list[str]
    separator: str | None = None
    header_guessed: bool = False


def categories() -> pl.Categorical:
    """A type whose codes count from 0 in just one column."""
    return pl.Categorical(pl.Categories.random())


def source_column(name: str, series: pl.Series) -> SourceColumn:
    """From a series of the type `categories()`. A null is an empty cell."""
    assert isinstance(series.dtype, pl.Categorical)
    codes = series.to_physical()
    values = series.dtype.categories.to_series()
    if series.has_nulls():
        if (empty := values.index_of("")) is None:
            empty, values = len(values), values.append(pl.Series([""]))
        codes = codes.fill_null(empty)
    return SourceColumn(name, values, codes.to_numpy().astype(np.min_scalar_type(len(values))))


def text_column(name: str, texts: Iterable[str | None]) -> SourceColumn:
    return source_column(name, pl.Series(list(texts), dtype=pl.String).cast(categories()))


def typed_numbers(texts: pl.Series) -> pl.Series:
    return texts.str.replace(_LIKE_THOUSANDS, "${1}0")


def typed_number(text: str) -> str:
    return f"{text}0" if text[-4:-3] == "." and re.match(_LIKE_THOUSANDS, text) else text


def check_size(rows: int, columns: int, most_cells: int) -> None:
    if columns > limits.VARIABLES:
        raise TooLarge(f"The table has {columns:,} columns; the limit is {limits.VARIABLES:,}.")
    if rows > limits.ROWS:
        raise TooLarge(
            f"The table has more than {limits.ROWS:,} rows. Count equal rows, and name a count_column."
        )
    if rows * columns > most_cells:
        raise TooLarge(
            f"The table has {magnitude(rows * columns)} cells; the limit for its format is {magnitude(most_cells)}."
        )

"""A dataset as CSV: the cells as they were written, except that a spreadsheet can take none for a formula."""

import io
from collections.abc import Sequence

import polars as pl

from engine.dataset import Column
from engine.formats.spreadsheet import FORMULA, NUMBER_OR_SIGN


def write(columns: Sequence[Column]) -> bytes:
    names = _inert([column.name for column in columns])
    cells = [_inert(column.values).gather(column.cells).alias(str(at)) for at, column in enumerate(columns)]
    file = io.BytesIO()
    names.to_frame().transpose().write_csv(file, include_header=False)
    pl.DataFrame(cells).write_csv(file, include_header=False)
    return file.getvalue()


def _inert(values: Sequence[str]) -> pl.Series:
    texts = pl.Series(list(values), dtype=pl.String)
    is_formula = texts.str.contains(FORMULA) & ~texts.str.contains(NUMBER_OR_SIGN)
    return ("'" + texts).zip_with(is_formula, texts).replace("", None)

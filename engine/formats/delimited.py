"""CSV and TSV: from text to columns of cells, with no meaning given to them yet."""

import csv
import io
import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from engine import limits
from engine.dataset import Column
from engine.errors import TooLarge
from engine.formats.text import unreadable

SEPARATORS = "\t,;|"
LONGEST_HEADER = 2**22


def read(text: str) -> list[Column]:
    text = text.lstrip("\n")
    separator = _separator(text)
    _, names = next(_records(text[:LONGEST_HEADER], separator))
    if len(names) > limits.VARIABLES:
        raise TooLarge(f"The table has {len(names):,} columns; the limit is {limits.VARIABLES:,}.")
    try:
        frame = pl.read_csv(
            text.encode(), has_header=False, separator=separator, infer_schema=False, n_rows=limits.ROWS + 2
        ).slice(1)
    except pl.exceptions.PolarsError:
        _check_widths(text, separator, len(names))
        raise unreadable(
            'A cell holds a stray double quote. Put the cell in quotes and double the one inside: "5"" disk".'
        ) from None
    if frame.height > limits.ROWS:
        raise TooLarge(
            f"The table has more than {limits.ROWS:,} rows. Count equal rows, and name a count_column."
        )
    frame = frame.filter(~pl.all_horizontal(pl.all().is_null()))
    if frame.to_series(-1).has_nulls():  # polars pads a short row in silence
        _check_widths(text, separator, len(names))
    return [_column(name.strip(), cells) for name, cells in zip(names, frame.fill_null(""))]


def _separator(text: str) -> str:
    """A tab if the header has one, since names hardly hold tabs; otherwise its commonest separator."""
    header = re.sub(r'"[^"]*"', "", text[:LONGEST_HEADER]).partition("\n")[0]
    if "\t" in header:
        return "\t"
    return max(SEPARATORS[1:], key=header.count)


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True)
    line = 1
    try:
        for record in reader:
            yield line, record
            line = reader.line_num + 1
    except csv.Error as error:
        raise unreadable(f"Line {line} cannot be read ({error}). Check its double quotes.") from None


def _check_widths(text: str, separator: str, width: int) -> None:
    for line, record in _records(text, separator):
        if len(record) != width and any(record):
            raise unreadable(
                f"Line {line} has {len(record)} cell(s), but the header has {width}. The first line must name "
                "the columns, and every other line must have a cell for each."
            )


def _column(name: str, cells: pl.Series) -> Column:
    values = cells.unique().sort()
    indices = cells.cast(pl.Enum(values)).to_physical().to_numpy()
    return Column(name, values.to_list(), indices.astype(np.min_scalar_type(len(values))))

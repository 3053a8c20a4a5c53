"""CSV and TSV: between text and columns of cells, which are given no meaning here."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from engine import limits
from engine.dataset import Column
from engine.errors import TooLarge
from engine.formats.columns import trimmed
from engine.formats.text import unreadable

SEPARATORS = "\t,;|"
LONGEST_HEADER = 2**22

_DECLARED_SEPARATOR = re.compile(r"sep=([\t,;|])\n(?=\s*\S)")  # a first line that Excel understands
_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![0-9.]*(?:[eE][+-]?[0-9]+)?\Z))")  # a number or a lone sign is none


def read(text: str) -> tuple[list[Column], list[str]]:
    """The columns, and notes."""
    declared = _DECLARED_SEPARATOR.match(text)
    text = text[declared.end() if declared else 0 :].lstrip("\n")
    separator = declared[1] if declared else _separator(text)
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
    lines = frame.height
    only_first = pl.sum_horizontal(pl.all().is_not_null()) <= pl.first().is_not_null()
    frame = frame.filter(~only_first | (pl.first().fill_null("").str.strip_chars() != ""))
    if frame.to_series(-1).has_nulls():  # polars pads a short row in silence
        _check_widths(text, separator, len(names))
    columns = [_column(trimmed(name), cells) for name, cells in zip(names, frame.fill_null(""))]
    return columns, [f"{lines - frame.height:,} empty row(s) were left out."] if frame.height < lines else []


def _separator(text: str) -> str:
    """A tab if the header has one, since names hardly hold tabs; otherwise its commonest separator."""
    header = re.sub(r'"[^"]*"', "", text[:LONGEST_HEADER]).partition("\n")[0]
    if "\t" in header:
        return "\t"
    return max(SEPARATORS[1:], key=header.count)


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(limits.UNPACKED_BYTES)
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
        if len(record) != width and any(map(str.strip, record)):
            raise unreadable(
                f"Line {line} has {len(record)} cell(s), but the header has {width}. The first line must name "
                "the columns, and every other line must have a cell for each."
            )


def _column(name: str, cells: pl.Series) -> Column:
    values = cells.unique().sort()
    indices = cells.cast(pl.Enum(values)).to_physical().to_numpy()
    return Column(name, values.to_list(), indices.astype(np.min_scalar_type(len(values))))


def write(columns: Sequence[Column]) -> bytes:
    """CSV of the cells as they were written, except that none can be taken for a formula by a spreadsheet."""
    cells = [
        pl.Series(str(index), [_inert(value) or None for value in column.values], pl.String).gather(
            column.cells
        )
        for index, column in enumerate(columns)
    ]
    file = io.BytesIO()
    pl.DataFrame([[_inert(column.name) for column in columns]], orient="row").write_csv(
        file, include_header=False
    )
    pl.DataFrame(cells).write_csv(file, include_header=False)
    return file.getvalue()


def _inert(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text

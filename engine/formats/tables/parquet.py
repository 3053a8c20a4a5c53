"""Apache Parquet."""

import io

import polars as pl

from engine import limits
from engine.errors import listed
from engine.formats.tables.parquet_pages import unpacked_bytes
from engine.formats.tables.source import Source, check_size, source_column, typed_numbers
from engine.formats.text import check_unpacked, unreadable

MAGIC = b"PAR1"
CELLS_AT_ONCE = 10_000_000
CELL_BYTES = 16  # the widest number; the limit on cells bounds these


def read(content: bytes) -> Source:
    try:
        return _read(content)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise unreadable(f"The Parquet file is damaged ({cause}). Save it again.") from None


def _read(content: bytes) -> Source:
    file, packed_bytes = pl.scan_parquet(io.BytesIO(content)), len(content)
    schema, rows = file.collect_schema(), file.select(pl.len()).collect().item()
    check_size(rows, len(schema), limits.TABLE_CELLS)
    check_unpacked(sum(max(0, own - CELL_BYTES * rows) for own in unpacked_bytes(content)), packed_bytes)
    others = [name for name, kind in schema.items() if kind.is_nested() or kind == pl.Binary]
    indices = [index for index, name in enumerate(schema) if name not in others]
    columns, text_bytes, step = [], 0, max(1, CELLS_AT_ONCE // max(1, rows))
    for start in range(0, len(indices), step):
        for series in file.select(pl.nth(indices[start : start + step])).collect():
            if series.dtype == pl.String:  # a dictionary can repeat a long text at no cost
                text_bytes += (
                    int(series.str.len_bytes().cast(pl.Int64).clip(100).sum()) - 100 * series.count()
                )
                check_unpacked(text_bytes, packed_bytes)
            columns.append(source_column(series.name, _texts(series)))
    notes = [f"{listed(others)} hold lists, records or bytes, and were left out."] if others else []
    return Source(columns, notes)


def _texts(series: pl.Series) -> pl.Series:
    if series.dtype == pl.Duration:
        series = series.dt.total_seconds(fractional=True)
    texts = series.cast(pl.String)
    return typed_numbers(texts) if series.dtype.is_numeric() and not series.dtype.is_integer() else texts

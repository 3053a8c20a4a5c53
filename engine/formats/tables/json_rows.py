"""Tables in JSON: a list of objects, one object on each line, a list of lists, or an object of columns."""

import json
import re
from typing import Any

from engine import limits
from engine.errors import TooLarge, magnitude
from engine.formats.tables.header import source_of_rows
from engine.formats.tables.source import Source, check_size, text_column, typed_number
from engine.formats.text import unreadable

SIGNATURE = re.compile(rb'(?:\s++|//.*+)*+(?:\{\s*+["}]|\[\s*+[\[\]{])')

_SPACE = re.compile(r"\s*")


def read(text: str, header: int | None) -> Source:
    if text.count(",") + text.count("[") + text.count("{") > 2 * limits.SHEET_CELLS:
        raise TooLarge(f"The table has more cells than the limit for JSON, {magnitude(limits.SHEET_CELLS)}.")
    try:
        documents = _documents(text)
        source = _source(documents[0] if len(documents) == 1 else documents, header)
        "".join(column.name for column in source.columns).encode()  # an escape can spell half a character
        return source
    except RecursionError:
        raise TooLarge("The JSON is nested far too deep for a table.") from None
    except ValueError as error:
        raise unreadable(f"The file is not valid JSON: {error}.") from None


def _documents(text: str) -> list[Any]:
    """Numbers stay as they were written, and Python's NaN is allowed."""
    decoder = json.JSONDecoder(parse_float=typed_number, parse_int=str, parse_constant=str)
    documents, end = [], 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        document, end = decoder.raw_decode(text, space.end())
        documents.append(document)
    return documents


def _source(document: Any, header: int | None) -> Source:
    if isinstance(document, dict):
        if _all(list, [document.get("columns")]) and _all(list, document.get("data")):  # pandas's "split"
            return _source([document["columns"], *document["data"]], 1)
        tables = [value for value in document.values() if _all(dict, value)]
        if len(tables) == 1 and not _all(list, list(document.values())[len(document) == 1 :]):
            return _source(tables[0], header)
        return _of_columns(document)
    if _all(list, document):
        if len(set(map(len, document))) > 1:
            row = next(at for at, own in enumerate(document, 1) if len(own) != len(document[0]))
            raise unreadable(
                f"Row {row} has {len(document[row - 1])} cell(s), but row 1 has {len(document[0])}."
            )
        return source_of_rows([list(map(_text, row)) for row in document], header, [])
    if not _all(dict, document):
        raise unreadable('A table in JSON is a list of rows, such as [{"A": "yes", "B": 2}].')
    names = dict.fromkeys(name for row in document for name in row)
    check_size(len(document), len(names), limits.SHEET_CELLS)
    columns: dict[str, list[str]] = {name: [""] * len(document) for name in names}
    for index, row in enumerate(document):
        for name, value in row.items():
            columns[name][index] = value if type(value) is str else _text(value)
    return Source([text_column(*column) for column in columns.items()], [])


def _of_columns(document: dict[str, Any]) -> Source:
    columns = list(document.values())
    if _all(dict, columns):  # pandas's default: by column, then by row
        rows = dict.fromkeys(row for column in columns for row in column)
        if all(map(str.isdigit, document)) and not all(map(str.isdigit, rows)):  # its "index": by row first
            return _source(columns, None)
        check_size(len(rows), len(columns), limits.SHEET_CELLS)
        columns = [list(map(column.get, rows)) for column in columns]
    elif not any(isinstance(column, list) for column in columns):
        columns = [[value] for value in columns]
    if not _all(list, columns) or len(set(map(len, columns))) > 1:
        raise unreadable("A table in JSON is a list of rows, or an object of columns that are equally long.")
    check_size(len(columns[0]), len(columns), limits.SHEET_CELLS)
    return Source([text_column(name, map(_text, cells)) for name, cells in zip(document, columns)], [])


def _all(kind: type, items: Any) -> bool:
    return isinstance(items, list) and set(map(type, items)) == {kind}


def _text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)

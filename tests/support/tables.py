"""Tables in each format, and what a dataset holds in plain Python."""

import io

import polars as pl
import xlsxwriter

from engine.formats.tables import read_dataset


def decoded(dataset):
    return {c.name: [c.states[code] if code >= 0 else None for code in c.codes()] for c in dataset.variables}


def contents(content, **options):
    return decoded(read_dataset(content.encode() if isinstance(content, str) else content, **options)[0])


def one_column(cells, **options):
    """The column "x" of a tab-separated table, and the notes."""
    dataset, notes = read_dataset(
        "".join(["k\tx\n", *(f"k\t{cell}\n" for cell in cells)]).encode(), **options
    )
    return dataset.columns[1], notes


def numbers_in(cells, **options):
    column, _ = one_column(cells, **options)
    return column.numbers[column.cells].tolist()


def workbook(edit=None, **sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
        if edit:
            edit(sheet)
    return file.getvalue()


def parquet(columns):
    file = io.BytesIO()
    pl.DataFrame(columns).write_parquet(file)
    return file.getvalue()

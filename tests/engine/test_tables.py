import gzip

import pytest

from engine import limits
from engine.errors import InvalidInput, TooLarge
from engine.formats import delimited
from engine.formats.stored import pack_dataset, unpack_dataset
from engine.formats.tables import read_dataset

CLEAN = "size,colour\n10,red\n9,None\n10,red\n"


def contents(content, **options):
    dataset, _ = read_dataset(content, **options)
    return {c.name: [c.states[code] if code >= 0 else None for code in c.codes()] for c in dataset.variables}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace(",", "\t").encode(),
        CLEAN.replace(",", ";").encode(),
        CLEAN.replace(",", " , ").encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("10", "10.0", 1).encode(),
        CLEAN.replace("red", '"red"').rstrip().encode(),
        ("\n" + CLEAN.replace("\n", "\n\n") + ",\n").encode(),
        gzip.compress(CLEAN.encode()),
        ("sep=;\n" + CLEAN.replace(",", ";") + "  \n").encode(),
        CLEAN.replace(",red", ', "red"', 1).encode(),
        (CLEAN.replace("red", "RED", 1)).encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(content):
    assert contents(content) == {"size": ["10", "9", "10"], "colour": ["red", "None", "red"]}


def test_numeric_states_are_in_numeric_order():
    assert read_dataset(CLEAN.encode())[0].domain.states == [["9", "10"], ["None", "red"]]


def test_quoted_cells_may_hold_separators_and_line_breaks():
    assert contents(b'"a,b",c\n"x,\ny","say ""hi"""\n') == {"a,b": ["x,\ny"], "c": ['say "hi"']}


def test_marks_for_missing_values_are_no_states():
    dataset, notes = read_dataset(b"A,B,n\nx,1,5\n?,1,2\nNA,1,1\n,1,4\n", "n")
    assert dataset.domain.states[0] == ["x"]
    assert (dataset.observations, dataset.missing(dataset.variables[0])) == (12, 7)
    assert 'Column "A" has missing values, written as "", "?" and "NA".' in notes


@pytest.mark.parametrize("cells", ["1.5 nan 2.5", "1,5 2,5 3", "1.5 2.5 <0.1 #DIV/0!"])
def test_measurements_never_become_states(cells):
    dataset, _ = read_dataset(("A;B\n" + "".join(f"x;{cell}\n" for cell in cells.split())).encode())
    assert "measurements" in dataset.columns[1].set_aside


def test_words_merge_across_case_and_short_codes_do_not():
    found = contents(b"A,B,C\nTRUE,AA,NULL\nTrue,Aa,n/a\nTrue,aa,Na\n")
    assert found == {"A": ["True"] * 3, "B": ["AA", "Aa", "aa"], "C": [None, None, "Na"]}


def test_a_column_that_looks_like_counts_is_pointed_out():
    assert "name it as the count_column" in read_dataset(b"A,Freq\nx,3\n")[1][0]


def test_exported_cells_are_as_written_unless_a_spreadsheet_would_run_them():
    dataset, _ = read_dataset(b'=A,B\n+,"x,y"\n-1.50,\n-2+3,@b\n')
    assert delimited.write(dataset.columns) == b"""'=A,B\n+,"x,y"\n-1.50,\n'-2+3,'@b\n"""


def test_identifiers_and_measurements_are_set_aside_with_a_note_and_kept():
    content = "id,weight,year,kind\n" + "".join(f"p{i},{i}.50,{1900 + i}, k{i % 2}\n" for i in range(30))
    dataset, notes = read_dataset(content.encode())
    assert dataset.domain.names == ["kind"]
    assert [note.split('"')[1] for note in notes if "set aside" in note] == ["id", "weight", "year"]
    stored = unpack_dataset(pack_dataset(dataset))
    assert [column.values[column.cells[7]] for column in stored.columns] == ["p7", "7.50", "1907", " k1"]


@pytest.mark.parametrize(
    ("content", "count_column", "complaint"),
    [
        (b"", None, "empty"),
        (b"A,B\n", None, "no rows"),
        (b"A,A\n1,2\n", None, 'names "A" twice'),
        (b"A,B\n1,2\n3\n", None, "Line 3 has 1 cell"),
        (b"A,B\n1,2\n3,4,5\n", None, "Line 3 has 3 cell"),
        (b'A,B\n1,2\n"3,4\n5,6\n', None, "Line 3 cannot be read"),
        (b"A,B\n1,caf\xe9\n", None, "Line 2 is not UTF-8"),
        (b"A,B\n1,2\n".decode().encode("utf-16-le"), None, "UTF-16"),
        (gzip.compress(b"A,B\n1,2\n")[:-6], None, "gzip file is damaged"),
        (b"A\n0.5\n1.5\n", None, "No column can be used"),
        (b"A,count\nx,2\n", "cuont", 'Did you mean "count"'),
        (b"A,n\nx,2\ny,1.5\n", "n", 'Row 2 has the count "1.5"'),
        (b"A,n\nx,-1\n", "n", 'Row 1 has the count "-1"'),
        (b"A;n\nx;1.000\ny;7\n", "n", "separator between thousands"),
        (b"A,n\nx,5\ny,7\nTotal,12\n", "n", "total of the others"),
        (b"A B C\n1 2 1\n", None, "separated by spaces"),
        (b"yes,no\nno,no\nyes,yes\n", None, "Add a header"),
        (b"A,n\nx,0\n", "n", "Every count is 0"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(content, count_column, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        read_dataset(content, count_column)


@pytest.mark.parametrize(("limit", "value"), [("ROWS", 2), ("VARIABLES", 1), ("UNPACKED_BYTES", 10)])
def test_a_table_past_a_limit_is_refused(monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(TooLarge):
        read_dataset(gzip.compress(CLEAN.encode()))


def test_empty_lines_do_not_hide_rows_past_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 3)
    with pytest.raises(TooLarge):
        read_dataset(b"A,B\n\n\n\n\n\n1,2\n")

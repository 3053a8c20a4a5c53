import gzip
import json

import numpy as np
import pytest

from engine.errors import BayesdError, InvalidInput, TooLarge
from engine.formats.networks import WRITERS, read_network
from engine.formats.stored import pack_network, unpack_network
from tests.support import EXAMPLES
from tests.support.networks import ask, from_document

LAWN = (EXAMPLES / "lawn.bif").read_text()
TWO_VARIABLES = """
variable "A" { type discrete[2] { "a 1" "a;2" }; property "position = (1, 2)"; }  // a comment; with { braces
variable "B" { type discrete[2] { "b(1)" "http://b2" }; }
/* probability ( "A" ) { table 1 0; } */
probability ( "A" ) { table .3 .7; }
"""


def plain(network):
    return network.domain.names, network.domain.states, network.parents, [t.tolist() for t in network.tables]


def one_variable(**fields):
    return {"variables": [{"name": "A", "states": ["x", "y", "z"], "table": [[0.2, 0.3, 0.5]], **fields}]}


@pytest.mark.parametrize(
    "encode", [str.encode, lambda text: gzip.compress(text.replace("\n", "\r\n").encode())]
)
def test_bif_rows_are_placed_by_their_keys(lawn, encode):
    file = read_network(encode(LAWN))
    assert (file.name, plain(file.network)) == ("lawn", plain(lawn))


@pytest.mark.parametrize(
    "block",
    [
        'probability ( "B" "A" ) { table .9 .2 .1 .8; }',
        'probability ( B | A ) { ("a;2") .2, .8; ("a 1") .9, .1; }',
        'probability ( B | A ) { default .9 .1; property note "x"; ("a;2") 2e-1 8E-1; }',
    ],
)
def test_every_form_of_a_bif_table_gives_the_same_network(block):
    network = read_network((TWO_VARIABLES + block).encode()).network
    assert ask(network)["marginals"]["B"] == pytest.approx({"b(1)": 0.41, "http://b2": 0.59})


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("  (no) 0.2, 0.8;\n", "", r'Line 22: The table of "Rain" lacks row 2 \(Cloudy = no\)'),
        ("(no) 0.2", "(yes) 0.2", r"gives row 1 \(Cloudy = yes\) twice"),
        ("(no) 0.2", "(nope) 0.2", 'Line 22: Variable "Cloudy" has no state "nope"'),
        ("(no) 0.2, 0.8", "(no) 0.2, 0.7, 0.1", "an entry of 3 numbers where 2 belong"),
        ("(no) 0.2, 0.8", "(no) 0.2, high", 'holds "high", which is not a number'),
        ("(no) 0.2, 0.8", "(no) 0.2, nan", "sums to nan"),
        ("(no) 0.2, 0.8;", "(no) 0.2, 0.8", 'lacks a ";"'),
        ("Rain | Cloudy", "Rain | Clody", 'Did you mean "Cloudy"'),
        ("Rain | Cloudy", "Rain | WetGrass", "cycle"),
        ("Rain | Cloudy", "Cloudy | Rain", "second probability block"),
        ("[ 2 ] { on", "[ 3 ] { on", 'Line 6: Variable "Sprinkler" declares 3 states but lists 2'),
        ("variable Rain", "variable Cloudy", "declared twice"),
        ("probability ( Cloudy )", "potential ( Cloudy )", "Line 15: A complete BIF block"),
    ],
)
def test_a_bad_bif_file_is_refused_with_the_cause(old, new, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        read_network(LAWN.replace(old, new).encode())


def test_a_row_that_nearly_sums_to_one_is_normalised_with_a_note():
    file = read_network(json.dumps(one_variable(table=[[0.3333] * 3])).encode())
    assert file.network.tables[0] == pytest.approx(np.full((1, 3), 1 / 3), abs=1e-15)
    assert "normalised" in file.notes[0]


@pytest.mark.parametrize(
    ("document", "complaint"),
    [
        (one_variable(table=[[0.5, 0.3, 0.1]]), 'table of "A", the only row sums to 0.9'),
        (one_variable(table=[[1.5, -0.5, 0]]), "negative"),
        (one_variable(table=[0.2, 0.3, 0.5]), r"a list of 1 row\(s\)"),
        (one_variable(table=[[0.2, "0.3", 0.5]]), "a list of 3 numbers"),
        (one_variable(states=["x", "x", "y"]), 'state "x" twice'),
        (one_variable(parent=[]), 'Did you mean "parents"'),
        (one_variable(parents=["B"]), 'no variable "B"'),
        (one_variable(name=5), 'needs "name" as text'),
        ({"variables": []}, "no variables"),
        ([], "must be a JSON object"),
    ],
)
def test_a_bad_json_network_is_refused_with_the_cause(document, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        from_document(document)


def test_a_table_that_would_not_fit_is_refused_before_it_is_made():
    names = [f"V{index}" for index in range(40)]
    text = "".join(f"variable {name} {{ type discrete [2] {{a, b}}; }}" for name in names)
    text += "".join(f"probability ({name}) {{ table .5 .5; }}" for name in names[1:])
    with pytest.raises(TooLarge, match=r'1\.1e12 cells, most in that of "V0"'):
        read_network(f"{text} probability ({' '.join(names)}) {{ default .5 .5; }}".encode())


def test_export_and_storage_keep_a_network_whole(lawn):
    file = read_network(LAWN.encode())
    assert plain(read_network(WRITERS["json"][1](file)).network) == plain(lawn)
    assert plain(unpack_network(pack_network(lawn))) == plain(lawn)


@pytest.mark.parametrize("name", ["lawn.bif", "lawn.json"])
def test_a_damaged_file_gives_a_valid_network_or_a_clear_error(name):
    random, original = np.random.default_rng(0), (EXAMPLES / name).read_bytes()
    for _ in range(1500):
        start, source = random.integers(len(original), size=2)
        content = (
            original[:start]
            + original[source:][: random.integers(4)]
            + original[start + random.integers(4) :]
        )
        try:
            network = read_network(content).network
        except BayesdError:
            continue
        assert np.concatenate([table.sum(axis=1) for table in network.tables]) == pytest.approx(1)


def test_real_bif_files_give_their_known_marginals(corpus):
    for name, expected in json.loads((corpus / "answers/formats.json").read_text()).items():
        if not name.startswith("bif/"):
            continue
        content = (corpus / "formats" / name).read_bytes()
        if "refuse" in expected:
            with pytest.raises(InvalidInput):
                read_network(content)
            continue
        marginals = ask(read_network(content).network)["marginals"]
        for variable, probabilities in expected["marginals"].items():
            assert list(marginals[variable].values()) == pytest.approx(probabilities, abs=1e-5)

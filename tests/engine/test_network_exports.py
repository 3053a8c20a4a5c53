"""What is written is read back by other tools, and what they write is read here."""

import json
import shutil
import subprocess
from itertools import product

import numpy as np
import pyagrum
import pytest
from pgmpy import readwrite

from engine.errors import InvalidInput
from engine.formats.network_file import NetworkFile
from engine.formats.networks import WRITERS, read_network
from tests.support.networks import document_of, from_document

# Each variable has its own number of states, by which it is known whatever a file calls it.
PLAIN = {
    "Wet": ["s0", "s1", "s2", "s3"],
    "Rain": ["yes", "no"],
    "Season": ["cold", "mild", "warm"],
    "Slips": ["0", "1", "2", "3", "4"],
}
AWKWARD = [
    {
        'say "hi"; {x}': ["a b", "a_b", "a,b", "(c)"],
        "table": ["default", "table"],
        "Größe/体重 <&>": ["<2.5", "2.5 to <5", ">=5"],
        "1st // 100% /*": [" padded ", "", "back\\", "line\nbreak\0", "-1"],
    },
    {
        "my node data": ["variable", "probability x", "states", "node a"],
        "probability_of_x": ["+", "-"],
        "a|b": ["1", "1.0", "1e5"],
        "a_b": ["男", "女", "é", "e", "?"],
    },
]
PARENTS = [[2, 1], [], [1], [1, 0, 2]]
LOSSLESS = ["json", "bif", "xmlbif", "xdsl", "net"]


def document(states_of):
    random, names = np.random.default_rng(0), list(states_of)
    variables = []
    for index, (name, parents) in enumerate(zip(names, PARENTS)):
        rows = np.prod([len(states_of[names[parent]]) for parent in parents], dtype=int)
        table = random.dirichlet(np.full(len(states_of[name]), 0.3), rows)
        table[-1] = np.eye(table.shape[1])[0] * (1 - 1e-9) + np.eye(table.shape[1])[1] * 1e-9
        variables.append(
            {
                "name": name,
                "states": states_of[name],
                "parents": [names[parent] for parent in parents],
                "table": table.tolist(),
                "position": [100 * index, -40],
            }
        )
    variables[0]["label"] = 'Is it "wet" (100%); or \\N &amp; {not}?'
    variables[2]["cuts"] = [2.5, 5]
    return {"variables": variables}


def exported(network, file_format):
    return WRITERS[file_format][1](NetworkFile('my "variables" <&> net', network))


def joint(factors):
    """From (sizes, array) pairs: the joint table, with its axes in order of size."""
    operands = [part for sizes, array in factors for part in (np.reshape(array, sizes), list(sizes))]
    return np.einsum(*operands, [2, 3, 4, 5])


def our_joint(network):
    return joint((network.factor(v).shape, network.factor(v)) for v in range(4))


def agrum_joint(path):
    network = pyagrum.loadBN(str(path))
    return joint((array.shape, array) for array in (network.cpt(v).toarray() for v in network.nodes()))


def pgmpy_joint(path):
    reader = {".bif": "BIF", ".bifxml": "XMLBIF", ".xdsl": "XDSL", ".net": "NET"}[path.suffix]
    model = getattr(readwrite, f"{reader}Reader")(str(path)).get_model()
    return joint((cpd.values.shape, cpd.values) for cpd in model.get_cpds())


def pgmpy_factor_joint(path):
    """pgmpy follows UAI's layout only under the header MARKOV, which takes the same tables as plain factors."""
    model = readwrite.UAIReader(string=path.read_text().replace("BAYES", "MARKOV")).get_model()
    return joint((factor.values.shape, factor.values) for factor in model.get_factors())


def pygms_joint(path):
    factors = pytest.importorskip("pygms").readUai(str(path))
    return joint((factor.table.shape, factor.table) for factor in factors)


def bnlearn_joint(path):
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", "library(bnlearn)"]).returncode:
        pytest.skip("R's bnlearn is not installed")
    script = f"""for (node in bnlearn::read{path.suffix}("{path}"))
        cat(dim(node$prob), ";", format(as.vector(node$prob), digits = 17), "\\n")"""
    lines = subprocess.run(["Rscript", "-e", script], capture_output=True, text=True, check=True).stdout
    tables = (line.split(";") for line in lines.splitlines())
    return joint(
        (list(map(int, sizes.split()))[::-1], np.array(cells.split(), float)) for sizes, cells in tables
    )


@pytest.mark.parametrize("states_of", [PLAIN, *AWKWARD], ids=["plain", "punctuation", "keywords"])
@pytest.mark.parametrize(
    ("their_joint", "file_format"),
    [
        *product([agrum_joint, pgmpy_joint], ["bif", "xmlbif", "net"]),
        (pgmpy_joint, "xdsl"),
        *product([pgmpy_factor_joint, pygms_joint], ["uai"]),
        *product([bnlearn_joint], ["bif", "net"]),
    ],
)
def test_other_tools_read_the_same_distribution(tmp_path, their_joint, file_format, states_of):
    network = from_document(document(states_of))
    path = tmp_path / f"network.{file_format.replace('xmlbif', 'bifxml')}"
    path.write_bytes(exported(network, file_format))
    assert their_joint(path) == pytest.approx(our_joint(network), abs=1e-7)


@pytest.mark.parametrize("suffix", ["bif", "bifxml", "net", "xdsl", "uai"])
def test_what_pyagrum_writes_is_read(tmp_path, suffix):
    network, path = from_document(document(PLAIN)), tmp_path / "network.bif"
    path.write_bytes(exported(network, "bif"))
    pyagrum.saveBN(pyagrum.loadBN(str(path)), str(path := path.with_suffix(f".{suffix}")), True)
    options = {}
    if suffix in ("xdsl", "uai"):
        with pytest.raises(InvalidInput, match=r'pyAgrum seems.*"fastest_parent"'):
            read_network(path.read_bytes())
        options = {"fastest_parent": "first"}
    found = read_network(path.read_bytes(), **options).network
    assert our_joint(found) == pytest.approx(our_joint(network), abs=1e-5)


def test_a_pyagrum_file_is_not_in_doubt_if_both_orders_give_the_same_tables():
    either = b"BAYES 3 2 2 2 3\n1 0   # A\n1 1\n3 0 1 2\n2 .5 .5 2 .5 .5 8 1 0 .1 .9 .1 .9 0 1"
    assert read_network(either).network.tables[2][:, 0].tolist() == [1, 0.1, 0.1, 0]


@pytest.mark.parametrize("kind", ["BIF", "XMLBIF", "NET", "XDSL"])
def test_what_pgmpy_writes_is_read(tmp_path, kind):
    network, path = from_document(document(PLAIN)), tmp_path / "network"
    model = readwrite.BIFReader(string=exported(network, "bif").decode()).get_model()
    getattr(readwrite, f"{kind}Writer")(model).write(str(path))
    assert our_joint(read_network(path.read_bytes()).network) == pytest.approx(our_joint(network), abs=1e-4)


@pytest.mark.parametrize("states_of", [PLAIN, *AWKWARD])
@pytest.mark.parametrize("file_format", LOSSLESS)
def test_names_labels_positions_cuts_and_numbers_come_back_exactly(file_format, states_of):
    network = from_document(document(states_of))
    file = read_network(exported(network, file_format))
    by_name = [
        {entry["name"]: entry for entry in document_of(own)["variables"]} for own in (network, file.network)
    ]
    assert (by_name[1], file.notes) == (by_name[0], [])


def test_states_that_were_edited_after_export_are_not_overwritten():
    content = exported(from_document(document(PLAIN)), "net").replace(b'"cold" "mild"', b'"mild" "cold"')
    file = read_network(content)
    assert (file.network.domain.states[2], file.network.domain.traits[2].cuts) == (
        ["mild", "cold", "warm"],
        None,
    )
    assert '"Season" changed after being exported' in file.notes[0]


@pytest.mark.parametrize("states_of", AWKWARD)
def test_graphviz_draws_names_as_text(states_of):
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    written = document(states_of)
    content = exported(from_document(written), "dot")
    graph = json.loads(
        subprocess.run(["dot", "-Tjson"], input=content, capture_output=True, check=True).stdout
    )
    drawn = [step["text"] for node in graph["objects"] for step in node["_ldraw_"] if step["op"] == "T"]
    assert drawn == [entry.get("label", entry["name"]) for entry in written["variables"]]
    edges = {(parent, child) for child, parents in enumerate(PARENTS) for parent in parents}
    assert {(edge["tail"], edge["head"]) for edge in graph["edges"]} == edges

"""Known answers, over HTTP, from `bayesd serve`."""

import json
import math

import pytest

from tests.support import EXAMPLES
from tests.support.structures import edge_probabilities

CHAIN_TABLE = {
    "k2": ([0.303590] * 3 + [0.018567] * 4 + [0.007481] * 2, [0.337119, 0.662881, 0.044616], -283.473114),
    "bdeu": ([0.328384] * 3 + [0.002475] * 6, [0.335808, 0.664192, 0.007424], -284.788768),
}
WET, ON = {"WetGrass": "yes"}, {"Sprinkler": "on"}
LAWN_TABLE = [
    ({}, "WetGrass", "yes", 0.75),
    ({"evidence": WET}, "Rain", "yes", 0.6492),
    ({"evidence": WET}, "Sprinkler", "on", 0.8892),
    ({"evidence": WET}, "Cloudy", "yes", 0.631333),
    ({"evidence": ON}, "Rain", "yes", 0.585714),
    ({"evidence": ON | WET}, "Rain", "yes", 0.608637),
    ({"evidence": ON}, "WetGrass", "yes", 0.952714),
    ({"do": ON}, "WetGrass", "yes", 0.945),
]


@pytest.mark.parametrize("method", ["enumeration", "exact"])
@pytest.mark.parametrize("score", CHAIN_TABLE)
def test_the_chains_posterior(api, method, score):
    dataset = api.upload("datasets", (EXAMPLES / "chain.csv").read_bytes(), count_column="count")
    result = api.result("learn", dataset=dataset, method=method, score=score, prior="uniform")
    structures, edges, log_evidence = CHAIN_TABLE[score]
    assert (result["method"], result["exact"], len(result["structures"])) == (method, True, 25)
    assert [entry["probability"] for entry in result["structures"][:9]] == pytest.approx(structures, abs=1e-6)
    assert [edge_probabilities(result)[tuple(edge)] for edge in ("AB", "BA", "AC")] == pytest.approx(
        edges, abs=1e-6
    )
    assert result["log_evidence"] == pytest.approx(log_evidence, abs=1e-6)
    (collider,) = [entry for entry in result["structures"] if entry["edges"] == [["A", "B"], ["C", "B"]]]
    assert collider["probability"] < 1e-6


@pytest.mark.parametrize("method", ["enumeration", "junction_tree", "rejection", "gibbs"])
def test_the_lawns_probabilities(api, lawn_id, method):
    for question, variable, state, expected in LAWN_TABLE:
        result = api.result("query", network=lawn_id, method=method, seed=1, **question)
        error = 0 if result["exact"] else result["standard_errors"][variable][state]
        assert (result["method"], result["warnings"]) == (method, [])
        assert error <= 0.001
        assert result["marginals"][variable][state] == pytest.approx(expected, abs=1e-6 + 4 * error)
    rows = api.result("query", network=lawn_id, method=method, seed=1, joint=True)["joint"]["rows"]
    (row,) = [row for row in rows if row["states"] == ["yes", "on", "no", "yes"]]
    assert row["probability"] == pytest.approx(0.081, abs=1e-12 + 4 * row.get("standard_error", 0))


def test_real_tables_give_their_known_edge_probabilities(api, corpus):
    cases = json.loads((corpus / "answers/posteriors.json").read_text())
    assert {case["data"] for case in cases} >= {"adult_discrete.csv", "zoo.csv", "nltcs.csv"}
    for case in cases:
        dataset = api.upload(
            "datasets", (corpus / "data" / case["data"]).read_bytes(), **case.get("upload", {})
        )
        result = api.result("learn", dataset=dataset, min_probability=0, **case["request"])
        assert edge_probabilities(result) == pytest.approx(edge_probabilities(case), abs=1e-9)


def test_the_sachs_experiments_give_every_edge_of_the_reference_network(api, corpus):
    dataset = api.upload(
        "datasets", (corpus / "data/sachs.interventional.txt").read_bytes(), intervention_column="INT"
    )
    edges = edge_probabilities(api.result("learn", dataset=dataset, prior="uniform", max_parents=4))
    found = {
        (parent.lower(), child.lower()) for (parent, child), probability in edges.items() if probability > 0.5
    }
    network = api.upload("networks", (corpus / "networks/sachs.bif.gz").read_bytes())
    variables = api.get(f"/v1/networks/{network}").json()["variables"]
    reference = {(parent.lower(), own["name"].lower()) for own in variables for parent in own["parents"]}
    assert len(reference) == 17
    assert reference <= found


def test_real_networks_give_their_known_marginals(api, corpus):
    for case in json.loads((corpus / "answers/queries.json").read_text()):
        network = api.upload("networks", (corpus / f"networks/{case['network']}.bif.gz").read_bytes())
        for targets in (None, list(case["marginals"])):
            result = api.result("query", network=network, evidence=case["evidence"], targets=targets)
            assert result["exact"]
            assert result["log_evidence_probability"] == pytest.approx(
                case["log_evidence_probability"], abs=1e-9
            )
            for variable, expected in case["marginals"].items():
                assert result["marginals"][variable] == pytest.approx(expected, abs=1e-9)


def test_a_table_of_many_chunks_sent_in_pieces_arrives_whole(api):
    pieces = iter([b"A,B\n", *[b"x,x\ny,y\nx,x\nx,y\n" * 10_000] * 40])
    result = api.result("learn", dataset=api.upload("datasets", pieces), score="k2", max_parents=0)

    def log_score(first, second):
        return math.lgamma(first + 1) + math.lgamma(second + 1) - math.lgamma(first + second + 2)

    assert result["log_evidence"] == pytest.approx(
        log_score(1_200_000, 400_000) + log_score(800_000, 800_000)
    )


def test_a_bad_file_is_refused_by_the_process_that_reads_it(api):
    response = api.post("/v1/datasets", content=b"A,B\n1\n")
    assert (response.status_code, response.json()["code"]) == (422, "unreadable_file")

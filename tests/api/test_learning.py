import numpy as np
import pytest

from tests.support.structures import csv_of, dependent_rows
from workers.jobs import KINDS


def test_the_chains_three_best_structures_are_one_class(api, chain_id):
    best = api.result("learn", dataset=chain_id, score="k2", prior="uniform")["classes"][0]
    assert (best["directed"], best["undirected"], best["size"]) == ([], [["A", "B"], ["B", "C"]], 3)
    assert best["probability"] == pytest.approx(3 * 0.303590, abs=1e-5)


def test_search_finds_the_best_structure_within_the_constraints(api, chain_id):
    result = api.result("search", dataset=chain_id, score="k2", prior="uniform", tiers=[["C"], ["A", "B"]])
    assert KINDS["search"].result().validate(result) == {}
    assert (result["edges"], result["optimal"]) == ([["B", "A"], ["C", "B"]], True)
    assert result["log_score"] == pytest.approx(-281.446317)


def test_results_do_not_depend_on_the_order_of_columns_or_rows(api):
    random, results = np.random.default_rng(0), []
    rows = np.array(dependent_rows(random, 8, 200))
    for _ in range(2):
        columns = random.permutation(8)
        names = [f"V{column}" for column in columns]
        dataset = api.upload("datasets", csv_of(random.permutation(rows)[:, columns].tolist(), names))
        result = api.result("learn", dataset=dataset)
        network = api.get(f"/v1/networks/{result.pop('network')}").json()
        assert result.pop("variables") == [variable["name"] for variable in network["variables"]] == names
        results.append(result)
    assert results[0] == results[1]


def test_a_fitted_table_leaves_out_the_rows_in_which_its_variable_was_set(api):
    dataset = api.upload("datasets", b"A,set\nx,\ny,\nx,\ny,A\ny,A\n", intervention_column="set")
    network = api.result("search", dataset=dataset, score="k2")["network"]
    assert api.result("query", network=network)["marginals"]["A"]["x"] == pytest.approx(3 / 5)


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"required": [["A", "B"], ["B", "A"]]}, "cycle"),
        (
            {"required": [["A", "B"]], "edge_priors": [{"from": "A", "to": "B", "probability": 0}]},
            "contradiction",
        ),
        ({"edge_priors": [{"from": "A", "to": "B", "probability": 2}]}, "invalid_input"),
        ({"required": [["A", "B", "C"]]}, "invalid_input"),
        ({"variables": ["A", "B"], "tiers": [["C"]]}, "unknown_variable"),
    ],
)
def test_bad_knowledge_is_refused_at_submission(api, chain_id, fields, code):
    assert api.post("/v1/jobs/learn", json={"dataset": chain_id, **fields}).json()["code"] == code

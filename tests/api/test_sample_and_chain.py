import csv
import io
import math
from collections import Counter

import numpy as np
import pytest

from tests.support import networks
from workers.jobs import KINDS


def drawn(api, network, **fields):
    result = api.result("sample", network=network, **fields)
    assert KINDS["sample"].result().validate(result) == {}
    header, *rows = csv.reader(io.StringIO(api.get(f"/v1/datasets/{result['dataset']}?format=csv").text))
    return header, [tuple(row) for row in rows]


def chain(api, **fields):
    result = api.result("chain", seed=1, **fields)
    assert KINDS["chain"].result().validate(result) == {}
    return result


@pytest.mark.parametrize("seed", range(12))
def test_draws_follow_the_posterior(api, seed):
    random, total = np.random.default_rng(seed), 0
    while not total:
        network = networks.random_network(random, 5)
        evidence, do = networks.random_findings(random, network)
        weights = networks.joint_weights(network, network.domain.names, evidence, do)
        total = sum(weights.values())
    network_id = api.upload("networks", networks.document_of(network))
    header, rows = drawn(api, network_id, rows=20_000, evidence=evidence, do=do, seed=seed)
    counts = Counter(rows)
    assert (header, len(rows)) == (network.domain.names, 20_000)
    for states, weight in weights.items():
        expected = 20_000 * weight / total
        assert abs(counts[states] - expected) <= (5 * math.sqrt(expected) + 3 if weight else 0)


def test_draws_are_exact_however_rare_the_evidence(api):
    network, evidence = networks.torn_root(3000)
    _, rows = drawn(
        api, api.upload("networks", networks.document_of(network)), rows=400, evidence=evidence, seed=1
    )
    assert {row[1:] for row in rows} == {("1",) * 3000}
    assert Counter(row[0] for row in rows)["1"] == pytest.approx(200, abs=40)


def test_a_sample_is_repeatable_on_any_threads_and_can_be_learnt_from(api, lawn_id):
    one, two = (drawn(api, lawn_id, rows=600_000, seed=3, threads=threads) for threads in (1, 2))
    assert one == two
    best = api.result("learn", dataset=api.result("sample", network=lawn_id, rows=50_000, seed=3)["dataset"])
    skeleton = {"".join(sorted(parent[0] + child[0])) for parent, child in best["structures"][0]["edges"]}
    assert skeleton == {"CS", "CR", "SW", "RW"}


def test_gibbs_on_the_wet_lawn_is_in_detailed_balance_with_the_posterior(api, lawn, lawn_id):
    result = chain(api, network=lawn_id, evidence={"WetGrass": "yes"}, steps=1_000_000)
    weights = networks.joint_weights(lawn, ["Cloudy", "Sprinkler", "Rain"], {"WetGrass": "yes"})
    posterior = [weights[tuple(state.values())] / 0.75 for state in result["states"]]
    assert result["stationary"] == [pytest.approx(posterior, abs=1e-14)]
    assert result["simulated"] == pytest.approx(posterior, abs=0.01)
    assert (result["irreducible"], result["period"], result["detailed_balance"]) == (True, 1, True)
    assert result["transitions"][0][1] == pytest.approx(posterior[1] / (posterior[0] + posterior[1]) / 3)
    assert result["spectral_gap"] == pytest.approx(
        1 - sorted(abs(np.linalg.eigvals(result["transitions"])))[-2]
    )


def test_gibbs_cannot_cross_a_deterministic_table(api):
    result = chain(
        api, network=api.upload("networks", networks.document_of(networks.or_gate())), evidence={"D": 1}
    )
    assert (result["irreducible"], result["spectral_gap"], result["closed_classes"]) == (
        False,
        0,
        [[0], [1, 2, 3]],
    )
    assert result["simulated"] == [1, 0, 0, 0]
    assert "depends on where it starts" in result["warnings"][0]


@pytest.mark.parametrize(
    ("transitions", "stationary", "irreducible", "period", "balanced", "gap"),
    [
        ([[0.9, 0.1], [0.3, 0.7]], [[0.75, 0.25]], True, 1, True, 0.4),
        ([[1, 1e-20], [3e-20, 1]], [[0.75, 0.25]], True, 1, True, 0),
        ([[0, 1, 0], [0, 0, 1], [1, 0, 0]], [[1 / 3] * 3], True, 3, False, 0),
        ([[0.5, 0.5, 0], [0, 0.5, 0.5], [0.5, 0, 0.5]], [[1 / 3] * 3], True, 1, False, 0.5),
        ([[1, 0, 0], [0.5, 0, 0.5], [0, 0, 1]], [[1, 0, 0], [0, 0, 1]], False, 1, True, 0),
        ([[0.2, 0.8], [0, 1]], [[0, 1]], False, 1, True, 0.8),
        ([[1]], [[1]], True, 1, True, 1),
    ],
)
def test_textbook_chains(api, transitions, stationary, irreducible, period, balanced, gap):
    result = chain(api, transitions=transitions)
    assert np.array(result["stationary"]) == pytest.approx(np.array(stationary))
    assert (result["irreducible"], result["period"], result["detailed_balance"]) == (
        irreducible,
        period,
        balanced,
    )
    assert result["spectral_gap"] == pytest.approx(gap, abs=1e-12)


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({}, 'either "network" or "transitions"'),
        ({"transitions": [[0.5, 0.5]]}, "square"),
        ({"transitions": [[0.5, 0.4], [0, 1]]}, "row 1 sums to 0.9"),
        ({"transitions": [[1]], "evidence": {"A": 1}}, 'go with "network"'),
        ({"transitions": [[1]], "states": ["a", "b"]}, "each of the 1 rows"),
        ({"transitions": [[1]], "start": 1}, "must be below 1"),
    ],
)
def test_a_bad_chain_is_refused_at_submission(api, fields, complaint):
    response = api.post("/v1/jobs/chain", json=fields)
    assert response.status_code == 422
    assert complaint in response.json()["detail"]

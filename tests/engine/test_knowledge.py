"""Constraints, edge priors and experiments, against brute force."""

import math
from collections import defaultdict
from itertools import permutations

import networkx as nx
import numpy as np
import pytest

from engine.errors import InvalidInput
from engine.formats.tables import read_dataset
from tests.support.structures import (
    all_dags,
    brute_force,
    csv_of,
    dependent_rows,
    edge_probabilities,
    learnt,
    skeleton_and_colliders,
)

EIGHT_ROWS = csv_of([(0, 0)] * 3 + [(0, 1), (1, 0)] + [(1, 1)] * 3, "AB")


def named(edges):
    return [[f"V{parent}", f"V{child}"] for parent, child in edges]


def numbered(edges):
    return frozenset((int(parent[1:]), int(child[1:])) for parent, child in edges)


@pytest.mark.parametrize("method", ["enumeration", "exact"])
@pytest.mark.parametrize("seed", range(40))
def test_the_posterior_under_knowledge_and_experiments_matches_brute_force(method, seed):
    random = np.random.default_rng(seed)
    rows = dependent_rows(random, 4, random.choice([8, 60]))
    model = {
        "score": random.choice(["bdeu", "k2", "bic"]),
        "prior": random.choice(["fair", "uniform"]),
        "max_parents": [None, 3][random.integers(2)],
    }
    required = [edge for edge in sorted(all_dags(4)[random.integers(543)]) if random.random() < 0.25]
    others = [edge for edge in permutations(range(4), 2) if edge not in required]
    priors = {edge: random.choice([0, 0.1, 0.99]) for edge in others if random.random() < 0.2}
    experiments = [
        set(),
        *(set(random.permutation(4)[: random.integers(1, 3)].tolist()) for _ in range(seed % 3)),
    ]
    was_set = [experiments[index % len(experiments)] for index in range(len(rows))]
    odds = {edge: p / (1 - p) for edge, p in priors.items()}
    dags = brute_force(rows, **model, required=required, odds=odds, was_set=was_set)
    log_evidence = np.logaddexp.reduce([sum(logs) for logs in dags.values()])
    probabilities = {dag: math.exp(sum(logs) - log_evidence) for dag, logs in dags.items()}

    table = [[*row, ";".join(f"V{variable}" for variable in own)] for row, own in zip(rows, was_set)]
    edge_priors = [{"from": f"V{u}", "to": f"V{v}", "probability": p} for (u, v), p in priors.items()]
    knowledge = {"required": named(required), "edge_priors": edge_priors}
    result = learnt(csv_of(table), method, top=60, intervention_column="V4", knowledge=knowledge, **model)

    assert result["log_evidence"] == pytest.approx(log_evidence, abs=1e-9)
    paths = {dag: set(nx.transitive_closure_dag(nx.DiGraph(list(dag))).edges) for dag in dags}
    for field, holds in (("edges", {dag: dag for dag in dags}), ("ancestors", paths)):
        for entry in result[field]:
            (pair,) = numbered([(entry["from"], entry["to"])])
            expected = sum(p for dag, p in probabilities.items() if pair in holds[dag])
            assert entry["probability"] == pytest.approx(expected, abs=1e-10)
    listed = [numbered(entry["edges"]) for entry in result["structures"]]
    assert [sum(dags[dag]) for dag in listed] == pytest.approx(sorted(map(sum, dags.values()))[::-1][:60])

    def signature(dag):
        """Experiments tell DAGs apart by the skeletons that they leave (Hauser and Bühlmann 2012)."""
        cut = (frozenset(frozenset(edge) for edge in dag if edge[1] not in own) for own in experiments)
        return skeleton_and_colliders(dag), *cut

    groups = defaultdict(list)
    for dag in dags:
        groups[signature(dag)].append(dag)
    expected = {}
    for members in (groups[signature(dag)] for dag in listed):
        common = frozenset.intersection(*members)
        key = common, frozenset(tuple(sorted(edge)) for edge in members[0] - common)
        expected[key] = len(members), pytest.approx(sum(probabilities[dag] for dag in members))
    found = {
        (numbered(c["directed"]), numbered(c["undirected"])): (c["size"], c["probability"])
        for c in result["classes"]
    }
    assert found == expected


@pytest.mark.parametrize(
    ("knowledge", "expected"),
    [
        ({"forbidden": [["B", "A"]]}, 0.401814),
        ({"tiers": [["A"], ["B"]]}, 0.401814),
        ({"required": [["A", "B"]]}, 1),
        ({"required": [], "forbidden": [], "tiers": []}, 0.286638),
    ],
)
def test_constraints_on_two_variables_give_the_worked_values(knowledge, expected):
    result = learnt(EIGHT_ROWS, prior="uniform", knowledge=knowledge)
    assert edge_probabilities(result)["A", "B"] == pytest.approx(expected, abs=1e-6)


def test_bic_has_its_worked_value():
    (structure,) = learnt(EIGHT_ROWS, score="bic", knowledge={"required": [["A", "B"]]})["structures"]
    assert structure["log_score"] == pytest.approx(-13.163021)


@pytest.mark.parametrize(
    ("knowledge", "complaint"),
    [
        ({"required": [["A", "B"], ["B", "A"]]}, "cycle"),
        ({"required": [["A", "B"]], "forbidden": [["A", "B"]]}, "both required and forbidden"),
        ({"required": [["A", "B"]], "tiers": [["B"], ["A"]]}, "earlier tier"),
        ({"required": [["A", "B"]], "max_parents": 0}, "1 required parents"),
        ({"tiers": [["A"], ["A", "B"]]}, "twice"),
        ({"forbidden": [["A", "b"]]}, 'Did you mean "B"'),
        ({"forbidden": [["A", "A"]]}, "itself"),
    ],
)
def test_contradictions_and_misspelt_names_are_refused(knowledge, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        learnt(EIGHT_ROWS, knowledge=knowledge)


def test_experiments_are_named_by_name_or_number():
    content = b'A,my B,set\nx,y,\nx,y,0\nx,y,2\nx,y,my B\nx,y,"A, my B"\nx,y,1.0 2\n'
    record = read_dataset(content, intervention_column="set")[0].intervention_record
    both = ["A", "my B"]
    assert [record.variables_of_value[cell] for cell in record.cells] == [
        [],
        [],
        both[1:],
        both[1:],
        both,
        both,
    ]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [(b"A,B,set\nx,y,4\n", "no other column"), (b"2,1,set\nx,y,1\n", "name or a number")],
)
def test_an_experiment_on_an_unclear_variable_is_refused(content, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        read_dataset(content, intervention_column="set")

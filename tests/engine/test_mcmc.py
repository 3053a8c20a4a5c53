"""Markov chains over structures, and the search that shares their moves."""

import math

import networkx as nx
import numpy as np
import pytest

from engine.control import Control
from engine.errors import TooLarge
from engine.learning.learn import Wishes, learn
from engine.learning.mcmc.climbing import best_structure
from engine.learning.mcmc.dag import Dag
from engine.learning.mcmc.fusion import fuse
from engine.learning.scoring.scorer import Scorer
from engine.learning.search import search
from engine.learning.structures import edges_of
from tests.support.structures import csv_of, dependent_rows, edge_probabilities, learnt, problem


def joined(result):
    edges = edge_probabilities(result)
    return {frozenset(pair) for pair in edges if edges[pair] + edges.get(pair[::-1], 0) > 0.5}


def random_case(seed):
    random = np.random.default_rng(seed)
    count = [1, 2, 5, 9, 12, 14][seed % 6]
    names = [f"V{index}" for index in random.permutation(count)]
    rows = dependent_rows(random, count, random.choice([15, 150, 3000]))
    options = {
        "score": random.choice(["bdeu", "k2", "bic"]),
        "prior": random.choice(["fair", "uniform"]),
        "max_parents": [None, 2, 4][random.integers(3)],
    }
    if seed >= 6 and count > 4:
        options["knowledge"] = {
            "tiers": [names[:2], names[2:4]],
            "required": [[names[0], names[4]], [names[1], names[4]]],
            "forbidden": [[names[2], names[3]]],
            "edge_priors": [{"from": names[3], "to": names[2], "probability": 0.97}],
        }
        rows = [[*row, random.choice(["", "", names[2]])] for row in rows]
        options["intervention_column"] = f"V{count}"
    return csv_of(rows), options


@pytest.mark.parametrize("seed", range(18))
def test_mcmc_gives_the_exact_posterior_within_its_errors(seed):
    content, options = random_case(seed)
    exact, sampled = (learnt(content, method, **options) for method in ("exact", "mcmc"))
    assert sampled["converged"]
    assert sampled.keys() - exact.keys() == {"converged", "diagnostics", "seed"}
    expected = edge_probabilities(exact)
    for edge in sampled["edges"]:
        assert edge["standard_error"] <= 0.01
        error = abs(edge["probability"] - expected[edge["from"], edge["to"]])
        assert error < min(0.04, 6 * edge["standard_error"] + 0.005)
    ancestors = ({"edges": result["ancestors"]} for result in (sampled, exact))
    assert edge_probabilities(next(ancestors)) == pytest.approx(edge_probabilities(next(ancestors)), abs=0.06)
    first, proved = (result["structures"][0] for result in (sampled, exact))
    assert first["log_score"] + first["log_prior"] == pytest.approx(
        proved["log_score"] + proved["log_prior"], abs=1
    )
    probability = np.exp(first["log_score"] + first["log_prior"] - exact["log_evidence"])
    assert first["probability"] == pytest.approx(probability, abs=0.03)


def test_families_that_no_shortlist_has_room_for_keep_their_weight(monkeypatch):
    monkeypatch.setattr("engine.learning.mcmc.runner.SHORTLIST_ENTRIES", 7 * 8)
    content = csv_of(dependent_rows(np.random.default_rng(0), 7, 40))
    exact, sampled = (
        learnt(content, method, prior="uniform", tolerance=0.004) for method in ("exact", "mcmc")
    )
    assert edge_probabilities(sampled) == pytest.approx(edge_probabilities(exact), abs=0.015)


@pytest.mark.parametrize("seed", range(6, 18))
def test_climbing_finds_the_proved_optimum(seed):
    content, options = random_case(seed)
    observations, model = problem(content, **options)
    scorer, proved = Scorer(observations, model), learnt(content, "exact", top=1, **options)["structures"][0]
    searched = search(observations, model, 0, Control())
    assert searched["optimal"]
    assert searched["log_score"] + searched["log_prior"] == pytest.approx(
        proved["log_score"] + proved["log_prior"]
    )
    structure = [0] * scorer.variables
    for parent, child in map(observations.domain.variables, proved["edges"]):
        structure[child] |= 1 << parent
    climbed, _ = best_structure(scorer, 0, Control())
    assert sum(scorer.structure(climbed)) == pytest.approx(sum(scorer.structure(tuple(structure))), abs=1e-6)


def test_a_chain_of_a_hundred_variables_is_found():
    flips = np.random.default_rng(0).random((3000, 100)) < [0.5, *[0.2] * 99]
    content = csv_of((flips.cumsum(axis=1) % 2).tolist())
    links = {frozenset((f"V{index}", f"V{index + 1}")) for index in range(99)}
    result = learnt(content, control=Control(time_limit=5), tolerance=0.3)
    assert (result["method"], result["exact"], joined(result)) == ("mcmc", False, links)
    searched = search(*problem(content), 0, Control())
    assert (set(map(frozenset, searched["edges"])), searched["optimal"]) == (links, False)


@pytest.mark.parametrize("parents", [2, 3])
def test_parents_that_matter_only_together_are_found(parents):
    rows = np.random.default_rng(0).integers(0, 2, (1000, 40))
    rows[:, parents] = rows[:, :parents].sum(axis=1) % 2
    members = {f"V{index}" for index in range(parents + 1)}
    edges = search(*problem(csv_of(rows.tolist())), 0, Control())["edges"]
    assert sum(set(edge) <= members for edge in edges) == parents
    edges = edge_probabilities(learnt(csv_of(rows.tolist()), tolerance=0.02))
    within = [probability for pair, probability in edges.items() if set(pair) <= members]
    assert sum(within) == pytest.approx(parents, abs=0.01)
    assert min(within) > 0.1


def test_a_seed_gives_the_same_answer_on_any_number_of_threads():
    content = csv_of(dependent_rows(np.random.default_rng(0), 30, 300))
    one, two, other = (
        learnt(content, control=Control(threads=threads), seed=seed, tolerance=0.05)
        for threads, seed in ((1, 7), (2, 7), (2, 8))
    )
    assert one == two
    assert one["edges"] != other["edges"]


def test_with_no_time_the_answer_is_what_there_is_and_says_so():
    content = csv_of(dependent_rows(np.random.default_rng(0), 40, 100))
    result = learnt(content, control=Control(time_limit=0), knowledge={"required": [["V1", "V2"]]})
    assert not result["converged"]
    assert "too short" in " ".join(result["warnings"])
    assert result["structures"][0]["edges"] == [["V1", "V2"]]
    assert "Time ran out" in search(*problem(content), 0, Control(time_limit=0))["warnings"][0]


def test_chains_that_stick_apart_are_not_called_converged(monkeypatch):
    monkeypatch.setattr(
        "engine.learning.mcmc.ensemble.plan_blocks", lambda *_: np.array([[1, 0, -1], [1, 1, -1]])
    )
    monkeypatch.setattr("engine.learning.mcmc.ensemble.CHAINS_AT_BEST", 0)
    monkeypatch.setattr("engine.learning.mcmc.ensemble.dense_regions", lambda *_: None)
    control = Control(time_limit=2)
    result = learn(*problem(csv_of([(0, 0), (1, 1)] * 100)), Wishes("mcmc"), control).result
    assert not result["converged"]
    assert "disagree" in result["warnings"][0]
    assert min(edge["standard_error"] for edge in result["edges"]) > 0.2


def test_a_poll_can_show_the_edges_so_far():
    estimates = []

    class Watching(Control):
        def stop_if_interrupted(self):
            if self.progress and self.progress.estimate:
                estimates.append(self.progress.estimate)

    control = Watching()
    result = learnt(csv_of(dependent_rows(np.random.default_rng(0), 6, 100)), "mcmc", control=control)
    assert edge_probabilities(estimates[-1]()) == pytest.approx(edge_probabilities(result), abs=0.02)


@pytest.mark.parametrize("seed", range(20))
def test_two_dags_fuse_into_one_at_least_as_good(seed):
    random = np.random.default_rng(seed)
    scorer = Scorer(*problem(csv_of(dependent_rows(random, 20, 100)), max_parents=3))

    def random_dag():
        order, structure = random.permutation(20).tolist(), [0] * 20
        for place, child in enumerate(order):
            structure[child] = sum(
                1 << int(parent) for parent in random.permutation(order[:place])[: random.integers(4)]
            )
        return Dag.of(tuple(structure), scorer)

    dag, other = random_dag(), random_dag()
    floor = max(dag.log_weights.sum(), other.log_weights.sum())
    fuse(dag, other)
    assert nx.is_directed_acyclic_graph(nx.DiGraph(edges_of(dag.structure())))
    assert sum(scorer.structure(dag.structure())) == pytest.approx(dag.log_weights.sum())
    assert dag.log_weights.sum() > floor


def test_rival_orders_of_nearly_determined_variables_all_get_their_weight(corpus):
    rows = [line.split(",") for line in (corpus / "data/mushroom.csv").read_text().splitlines()]
    columns = (2, 3, 9, 10, 12, 14, 15, 16, 17, 19, 21, 22)
    content = "\n".join(",".join(row[column] for column in columns) for row in rows).encode()
    exact, sampled = (edge_probabilities(learnt(content, method)) for method in ("exact", "mcmc"))
    assert sampled == pytest.approx(exact, abs=0.04)


def test_required_parents_past_the_exact_methods_memory_lead_to_mcmc():
    content = csv_of(np.random.default_rng(0).integers(0, 2, (500, 24)).tolist())
    required = [[f"V{parent}", "V0"] for parent in range(1, 11)]
    result = learnt(content, knowledge={"required": required}, control=Control(time_limit=0.5))
    assert (result["method"], edge_probabilities(result)["V10", "V0"]) == ("mcmc", 1)


def test_a_required_table_that_could_never_be_stored_is_refused():
    content = csv_of(np.random.default_rng(0).integers(0, 20, (300, 15)).tolist())
    with pytest.raises(TooLarge, match="cells"):
        problem(
            content, score="bic", knowledge={"required": [[f"V{parent}", "V0"] for parent in range(1, 15)]}
        )


def test_a_class_of_half_a_billion_members_is_counted_and_not_listed():
    """For copies of one column BDeu likes the complete DAGs best: one for each order."""
    result = learnt(csv_of([[0] * 12, [1] * 12] * 50), prior="uniform", max_parents=11, top=1)
    assert result["classes"][0]["size"] == math.factorial(12)

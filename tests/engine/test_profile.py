import math
from collections import defaultdict
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from engine.graph.equivalence import equivalence_class
from engine.profile import profile
from tests.support import networks
from tests.support.structures import all_dags, skeleton_and_colliders


def class_of(count, edges):
    graph = nx.DiGraph(list(edges))
    graph.add_nodes_from(range(count))
    return equivalence_class(
        [list(graph.pred[node]) for node in range(count)], list(nx.topological_sort(graph))
    )


def test_the_lawns_profile(lawn):
    found = profile(lawn)
    assert (found["parameters"], found["joint_parameters"]) == (9, 15)
    assert found["variables"][1]["markov_blanket"] == ["Cloudy", "Rain", "WetGrass"]
    assert found["variables"][1]["non_descendants"] == ["Cloudy", "Rain"]
    assert found["equivalence_class"] == {
        "directed": [["Sprinkler", "WetGrass"], ["Rain", "WetGrass"]],
        "undirected": [["Cloudy", "Sprinkler"], ["Cloudy", "Rain"]],
        "size": 3,
    }
    assert (found["exact_inference"]["cells"], found["exact_inference"]["fits"]) == (8 + 8 + 4 + 2, True)


def test_equivalence_classes_match_a_grouping_of_all_dags_on_five_variables():
    classes = defaultdict(list)
    for dag in all_dags(5):
        classes[skeleton_and_colliders(dag)].append(dag)
    assert len(classes) == 8782
    for members in classes.values():
        found, common = class_of(5, members[-1]), frozenset.intersection(*members)
        assert (set(found.directed), set(found.undirected), found.size) == (
            common,
            members[-1] - common,
            len(members),
        )


@pytest.mark.parametrize("seed", range(30))
def test_the_size_of_a_chordal_graphs_class_matches_a_count_over_orders(seed):
    random, parents = np.random.default_rng(seed), [[]]
    for node in range(1, 9):
        latest = int(random.integers(node))
        parents.append([latest, *(parent for parent in parents[latest] if random.random() < 0.75)])
    graph = nx.Graph((parent, child) for child, own in enumerate(parents) for parent in own)

    def orientations(placed, dag):
        for node in set(graph) - placed:
            earlier = placed.intersection(graph[node])
            if all(graph.has_edge(*pair) for pair in combinations(earlier, 2)):
                yield placed | {node}, dag | {(parent, node) for parent in earlier}

    partial = {(frozenset(), frozenset())}
    for _ in graph:
        partial = {longer for entry in partial for longer in orientations(*entry)}
    assert equivalence_class(parents, range(9)).size == len(partial)


def test_a_complete_dag_is_equivalent_to_every_order_and_a_tree_to_every_root():
    assert class_of(20, combinations(range(20), 2)).size == math.factorial(20)
    assert class_of(5000, ((node // 3, node) for node in range(1, 5000))).size == 5000


@pytest.mark.parametrize("seed", range(20))
def test_blankets_and_non_descendants_match_networkx(seed):
    network = networks.random_network(np.random.default_rng(seed))
    entries = profile(network)["variables"]
    graph = nx.from_dict_of_lists(
        {entry["name"]: entry["parents"] for entry in entries}, nx.DiGraph
    ).reverse()
    for entry in entries:
        assert set(entry["markov_blanket"]) == set(nx.moral_graph(graph)[entry["name"]])
        assert set(entry["non_descendants"]) == set(graph) - nx.descendants(graph, entry["name"]) - {
            entry["name"]
        }


def test_a_huge_network_has_a_profile_that_json_can_hold():
    found = profile(networks.from_document(networks.grid_document(40, 2)))
    assert (found["joint_parameters"], found["exact_inference"]["fits"]) == (None, False)
    assert found["variables"][0]["non_descendants"] is None

"""Every question besides marginals, against brute force."""

import math
from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pytest

from engine import limits
from engine.control import Control
from engine.errors import ImpossibleEvidence, TooLarge
from engine.inference import information
from engine.inference.conflicts import conflict
from engine.inference.most_probable import most_probable
from engine.inference.query import pose, situation
from engine.inference.reordering import reorder
from engine.profile import parameter_counts
from tests.support import networks
from tests.support.networks import joint_weights

seeds = pytest.mark.parametrize("seed", range(4))


def graph_of(network):
    graph = nx.DiGraph((parent, child) for child, parents in enumerate(network.parents) for parent in parents)
    graph.add_nodes_from(range(len(network.parents)))
    return graph


def entropy(network, names, evidence=None, do=None):
    weights = np.array([weight for weight in joint_weights(network, names, evidence, do).values() if weight])
    return -(weights / weights.sum()) @ np.log(weights / weights.sum())


def possible(network, evidence, do=None):
    return joint_weights(network, [], evidence, do)[()] > 0


def independence(network, x, y, given=(), context=None):
    groups = (network.domain.variables(names) for names in (x, y, given))
    return information.independence(network, *groups, pose(network.domain, context or {}).evidence, Control())


def reordered(network, order):
    return reorder(network, network.domain.variables(order), Control())


@seeds
def test_the_most_probable_assignment_matches_brute_force(seed):
    random = np.random.default_rng(seed)
    for _ in range(50):
        network = networks.random_network(random)
        evidence, do = networks.random_findings(random, network)
        query = pose(
            network.domain,
            evidence,
            networks.random_names(random, network) if random.integers(2) else None,
            do,
        )
        weights = joint_weights(network, network.domain.names_of(query.targets), evidence, do)
        if not any(weights.values()):
            with pytest.raises(ImpossibleEvidence), situation(network, query, Control()) as changed:
                most_probable(changed, query, Control())
            continue
        with situation(network, query, Control()) as changed:
            result = most_probable(changed, query, Control())
        assert weights[tuple(result["assignment"].values())] == pytest.approx(
            max(weights.values()), rel=1e-12
        )
        assert result["probability"] == pytest.approx(
            max(weights.values()) / sum(weights.values()), rel=1e-11
        )


def test_the_most_probable_path_of_a_long_chain_has_its_log_probability():
    network = networks.binary(
        V0=("", [0.6]), **{f"V{i}": ([f"V{i - 1}"], [0.45, 0.6]) for i in range(1, 3000)}
    )
    result = most_probable(network, pose(network.domain, {}), Control())
    assert set(result["assignment"].values()) == {"1"}
    assert result["log_probability"] == pytest.approx(3000 * math.log(0.6))


@seeds
def test_observations_are_ranked_by_their_mutual_information_with_the_target(seed):
    random = np.random.default_rng(seed)
    for _ in range(25):
        network = networks.random_network(random, 6)
        evidence, do = networks.random_findings(random, network)
        query = pose(network.domain, evidence, None, do)
        if not query.targets or not possible(network, evidence, do):
            continue
        target, *others = network.domain.names_of(query.targets)
        with situation(network, query, Control()) as changed:
            result = information.next_observation(changed, query.targets[0], query, Control())
        own = entropy(network, [target], evidence, do)
        expected = {
            name: own
            + entropy(network, [name], evidence, do)
            - entropy(network, [target, name], evidence, do)
            for name in others
        }
        found = {entry["variable"]: entry["information"] for entry in result["ranking"]}
        assert found == pytest.approx(expected, abs=1e-12)
        assert list(found.values()) == sorted(found.values(), reverse=True)
        assert result["entropy"] == pytest.approx(own, abs=1e-12)


@seeds
def test_independence_matches_networkx_and_brute_force(seed):
    random = np.random.default_rng(seed)
    for _ in range(60):
        network = networks.random_network(random)
        names = random.permutation(network.domain.names).tolist()
        if len(names) < 2:
            continue
        first = random.integers(1, min(3, len(names)))
        x, y, given = names[:first], names[first : first + 1], names[first + 1 :][: random.integers(4)]
        context = {}
        if random.integers(2):
            context = {
                name: str(random.choice(network.domain.states[network.domain.variable(name)]))
                for name in given
            }
        if not possible(network, context):
            with pytest.raises(ImpossibleEvidence):
                independence(network, x, y, context=context)
            continue
        result = independence(network, x, y, [] if context else given, context)

        graph, (xs, ys, zs) = (
            graph_of(network),
            (set(network.domain.variables(group)) for group in (x, y, given)),
        )
        assert result["d_separated"] == nx.is_d_separator(graph, xs, ys, zs) == (result["open_path"] is None)
        if path := network.domain.variables(result["open_path"] or []):
            assert (path[0] in xs, path[-1] in ys) == (True, True)
            assert all(graph.has_edge(a, b) or graph.has_edge(b, a) for a, b in pairwise(path))
            for before, node, after in zip(path, path[1:], path[2:]):
                collider = graph.has_edge(before, node) and graph.has_edge(after, node)
                assert zs & {node, *nx.descendants(graph, node)} if collider else node not in zs
        groups = (x + given, y + given, x + y + given, given)
        expected = np.dot([1, 1, -1, -1], [entropy(network, group, context) for group in groups])
        assert result["mutual_information"] == pytest.approx(expected, abs=1e-12)
        assert result["independent"] == (expected < 1e-13)


def test_numbers_can_be_independent_in_one_context_though_the_edges_allow_otherwise():
    network = networks.binary(A=("", [0.3]), C=("", [0.6]), B=("CA", [0.2, 0.2, 0.1, 0.9]))
    in_context = [independence(network, ["A"], ["B"], context={"C": state}) for state in "01"]
    assert [(result["d_separated"], result["independent"]) for result in in_context] == [
        (False, True),
        (False, False),
    ]
    assert not independence(network, ["A"], ["B"], ["C"])["independent"]


def test_a_dependence_among_very_rare_states_is_seen():
    assert not independence(networks.binary(A=("", [1e-30]), B=("A", [1e-20, 2e-20])), ["A"], ["B"])[
        "independent"
    ]


def test_d_separation_is_answered_even_where_the_numbers_are_out_of_reach():
    network = networks.from_document(networks.grid_document(6, 2))
    result = independence(network, ["V0_0"], network.domain.names[1:])
    assert (result["d_separated"], result["independent"], len(result["open_path"])) == (False, None, 2)
    assert "6.87e10 cells" in result["warnings"][0]


@pytest.mark.parametrize(("order", "parameters"), [("CSRW", 9), ("WSRC", 11), ("WCSR", 15)])
def test_a_bad_order_costs_parameters(lawn, order, parameters):
    network, _ = reordered(lawn, sorted(lawn.domain.names, key=lambda name: order.index(name[0])))
    assert parameter_counts(network) == {"parameters": parameters, "joint_parameters": 15}


@seeds
@pytest.mark.parametrize("zeros", [0, 0.5])
def test_reordering_keeps_the_joint_with_the_fewest_parameters(seed, zeros):
    random = np.random.default_rng(seed)
    for _ in range(12):
        network = networks.random_network(random, 5, zeros)
        order, sizes = (
            random.permutation(network.domain.names).tolist(),
            dict(zip(network.domain.names, network.domain.sizes)),
        )
        changed, warnings = reordered(network, order)
        assert joint_weights(changed, order) == pytest.approx(joint_weights(network, order), abs=1e-12)

        def left_to_know(name, given, network=network):
            return entropy(network, [name, *given]) - entropy(network, given)

        fewest = sum(
            min(
                (sizes[name] - 1) * math.prod(sizes[parent] for parent in parents)
                for count in range(position + 1)
                for parents in combinations(order[:position], count)
                if left_to_know(name, parents) < left_to_know(name, order[:position]) + 1e-13
            )
            for position, name in enumerate(order)
        )
        assert (parameter_counts(changed)["parameters"], warnings) == (fewest, [])
        names = network.domain.names
        assert all(order.index(names[u]) < order.index(names[v]) for u, v in graph_of(changed).edges)


def test_the_networks_own_order_needs_no_inference_and_a_hopeless_one_is_refused():
    network = networks.from_document(networks.grid_document(30, 3))
    assert reordered(network, network.domain.names).network.parents == network.parents
    with pytest.raises(TooLarge, match=r"In this order .* depends on \d+ earlier variables"):
        reordered(network, network.domain.names[::-1])


@seeds
def test_a_conflict_is_impossible_and_would_be_possible_without_any_one_observation(seed):
    random, conflicts = np.random.default_rng(seed), 0
    for _ in range(60):
        network = networks.random_network(random, 7, zeros=0.7)
        evidence, _ = networks.random_findings(random, network, share=0.9)
        if not possible(network, evidence):
            conflicts += 1
            names = network.domain.names_of(
                conflict(network, pose(network.domain, evidence).evidence, Control())
            )
            assert not possible(network, {name: evidence[name] for name in names})
            assert all(
                possible(network, {name: evidence[name] for name in names if name != spared})
                for spared in names
            )
    assert conflicts > 5


def test_a_conflict_is_found_among_thousands_of_observations():
    chain = {f"V{i}": ([f"V{i - 1}"], [0 if i == 1234 else 0.4, 0.5]) for i in range(1, 3000)}
    network = networks.binary(V0=("", [0.5]), **chain)
    with pytest.raises(ImpossibleEvidence, match='zero: "V1233" = "0" and "V1234" = "1" cannot'):
        networks.ask(network, evidence={f"V{i}": int(i != 1233) for i in range(3000)})


def pairs_network(causes):
    """An effect for every pair of causes, so that one tree for all of them has a clique of all the causes."""
    effects = {
        f"E{a}_{b}": ([f"C{a}", f"C{b}"], [0.1, 0.5, 0.6, 0.9]) for a, b in combinations(range(causes), 2)
    }
    return networks.binary(**{f"C{a}": ("", [0.5]) for a in range(causes)}, **effects)


def test_marginals_stay_exact_where_only_one_tree_for_all_would_not_fit():
    result = networks.ask(pairs_network(40), evidence={"E0_1": 1})
    assert result["exact"]
    assert result["marginals"]["C0"]["1"] == pytest.approx(1.5 / 2.1)
    assert result["marginals"]["E0_39"]["1"] == pytest.approx(1.5 / 2.1 * 0.75 + 0.6 / 2.1 * 0.3)
    assert result["marginals"]["E7_8"]["1"] == pytest.approx(0.525)


@pytest.mark.parametrize("short_of", ["memory", "time"])
def test_auto_samples_and_says_so_when_exact_inference_does_not_fit(monkeypatch, short_of):
    document, evidence = networks.grid_document(12, 3), {"V11_11": 0}
    exact = networks.ask(networks.from_document(document), evidence=evidence, targets=["V10_11"])
    if short_of == "memory":
        monkeypatch.setattr(limits, "INFERENCE_BYTES", 10**6)
    control = Control(time_limit=0.1 if short_of == "time" else 60)
    result = networks.ask(networks.from_document(document), "auto", evidence, ["V10_11"], control=control)
    assert (exact["exact"], result["exact"], result["method"]) == (True, False, "importance")
    assert f"too many for the {short_of} limit" in result["warnings"][0]
    error = max(result["standard_errors"]["V10_11"].values())
    assert result["marginals"]["V10_11"] == pytest.approx(exact["marginals"]["V10_11"], abs=4 * error)


@pytest.mark.parametrize("logs", [False, True])
def test_large_trees_agree_with_a_contraction_by_numpy(logs):
    """Cliques here span many blocks and tasks. With `logs`, a weight of 1e-290 forces logarithms."""
    random = np.random.default_rng(3)
    network = networks.from_document(networks.grid_document(7, 4))
    weights = dict(zip("0123", [1e140, 1e-150 if logs else 1e139, 1e140, 0]))
    evidence = {"V6_6": "2", "V6_0": ["0", "3"], "V3_3": weights}
    result = networks.ask(network, evidence=evidence, control=Control(threads=2))
    operands = [np.eye(4)[2], [48], np.array([1.0, 0, 0, 1]), [42], np.array([*weights.values()]), [24]]
    for variable, parents in enumerate(network.parents):
        operands += [network.factor(variable), [*parents, variable]]
    for variable in random.permutation(48)[:3].tolist():
        expected = np.einsum(*operands, [variable], optimize=("greedy", 10**7))
        found = result["marginals"][network.domain.names[variable]]
        assert list(found.values()) == pytest.approx(expected / expected.sum(), abs=1e-12)
        assert result["log_evidence_probability"] == pytest.approx(math.log(expected.sum()), abs=1e-10)


def test_a_conflict_names_the_intervention_behind_it():
    with pytest.raises(ImpossibleEvidence, match='"C" = "0" cannot occur once "do" sets "A" to "1"\\. '):
        networks.ask(networks.or_gate(), evidence={"C": 0.0}, do={"A": 1, "D": 0})

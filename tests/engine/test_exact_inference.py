import math

import numpy as np
import pytest

from engine.control import Control, Interrupted
from engine.errors import ImpossibleEvidence, InvalidInput, OutOfTime, TooLarge
from tests.support import networks
from tests.support.networks import ask

both_methods = pytest.mark.parametrize("method", ["enumeration", "junction_tree"])


@both_methods
def test_observing_the_sprinkler_explains_away_rain(lawn, method):
    wet = ask(lawn, method, {"WetGrass": "yes"})
    wet_and_on = ask(lawn, method, {"WetGrass": "yes", "Sprinkler": "on"})
    assert wet["marginals"]["Rain"]["yes"] == pytest.approx(0.6492)
    assert wet["log_evidence_probability"] == pytest.approx(math.log(0.75))
    assert wet_and_on["marginals"]["Rain"]["yes"] == pytest.approx(0.608637)


@both_methods
def test_setting_the_sprinkler_differs_from_seeing_it(lawn, method):
    assert ask(lawn, method, {"Sprinkler": "on"})["marginals"]["WetGrass"]["yes"] == pytest.approx(0.952714)
    assert ask(lawn, method, do={"Sprinkler": "on"})["marginals"]["WetGrass"]["yes"] == pytest.approx(0.945)


@both_methods
def test_an_intervention_combines_with_evidence_and_reaches_only_descendants(method):
    network = networks.confounded()
    assert ask(network, method, {"W": 1}, do={"X": 1})["marginals"]["Y"]["1"] == pytest.approx(0.939502)
    marginals = ask(network, method, do={"Y": 1})["marginals"]
    assert (marginals["X"]["1"], marginals["W"]["1"]) == pytest.approx((0.4, 0.8))


@both_methods
@pytest.mark.parametrize("seed", range(6))
def test_answers_match_brute_force_on_random_networks(method, seed):
    random = np.random.default_rng(seed)
    for _ in range(40):
        network = networks.random_network(random)
        evidence, do = networks.random_findings(random, network)
        targets, joint = networks.random_names(random, network), bool(random.integers(2))
        weights = networks.joint_weights(network, targets, evidence, do)
        total = sum(weights.values())
        if total == 0:
            with pytest.raises(ImpossibleEvidence):
                ask(network, method, evidence, targets, do, joint)
            continue
        result = ask(network, method, evidence, targets, do, joint)
        assert result["log_evidence_probability"] == pytest.approx(math.log(total), abs=1e-12)
        for axis, target in enumerate(targets):
            for state, probability in result["marginals"][target].items():
                expected = sum(weight for states, weight in weights.items() if states[axis] == state) / total
                assert probability == pytest.approx(expected, abs=1e-12)
        if joint:
            rows = {tuple(row["states"]): row["probability"] * total for row in result["joint"]["rows"]}
            assert rows == pytest.approx(weights, abs=1e-12)


@both_methods
def test_hundreds_of_unlikely_observations_do_not_underflow(method):
    network, evidence = networks.torn_root(400)
    result = ask(network, method, evidence)
    assert result["marginals"]["Root"]["1"] == pytest.approx(0.5, abs=1e-9)
    assert result["log_evidence_probability"] == pytest.approx(-2624.473, abs=1e-3)


def test_a_state_pushed_below_the_range_of_floats_can_still_win_back():
    network, evidence = networks.torn_root(5000)
    result = ask(network, "junction_tree", evidence)
    assert result["marginals"]["Root"]["1"] == pytest.approx(0.5, abs=1e-8)
    assert result["log_evidence_probability"] == pytest.approx(2500 * math.log(2e-6))


def test_default_targets_are_the_variables_neither_seen_nor_set(lawn):
    result = ask(lawn, evidence={"WetGrass": "yes", "Rain": {"yes": 2, "no": 1}}, do={"Sprinkler": "on"})
    assert list(result["marginals"]) == ["Cloudy", "Rain"]


def test_the_answer_is_the_same_on_any_number_of_threads():
    network = networks.from_document(networks.grid_document(9, 3))
    one, three = (ask(network, evidence={"V8_8": 0}, control=Control(threads=count)) for count in (1, 3))
    assert one == three


def test_a_joint_table_that_is_too_large_is_refused_with_its_size():
    uniform = {"states": list("abcd"), "table": [[0.25] * 4]}
    network = networks.from_document({"variables": [{"name": f"V{i}", **uniform} for i in range(30)]})
    assert ask(network)["marginals"]["V7"]["c"] == pytest.approx(0.25)
    with pytest.raises(TooLarge, match=r"30 variables has 1\.15e18 cells"):
        ask(network, joint=True)
    with pytest.raises(TooLarge, match=r"1\.15e18 cells.*junction_tree"):
        ask(network, "enumeration")


def test_a_junction_tree_that_cannot_fit_is_refused_with_its_size():
    network = networks.from_document(networks.grid_document(30, 3))
    with pytest.raises(TooLarge, match=r"\de\d+ cells and needs"):
        ask(network, "junction_tree")


def test_exact_methods_fail_when_time_is_up_and_stop_when_interrupted():
    network = networks.from_document(networks.grid_document(9, 3))
    with pytest.raises(OutOfTime):
        ask(network, control=Control(time_limit=0, threads=2))
    with pytest.raises(Interrupted):
        ask(network, control=Control(threads=2, interrupted=True))


@pytest.mark.parametrize(
    ("evidence", "complaint"),
    [
        ({"Rian": "yes"}, 'no variable "Rian". Did you mean "Rain"'),
        ({"Rain": "ys"}, 'no state "ys". Its states are "yes" and "no"'),
        ({"Rain": 0}, 'no state "0"'),
        ({"Rain": None}, '"Rain" was given a state that is not text'),
        ({"Rain": []}, "rules out every state"),
        ({"Rain": {"yes": 0.8}}, 'no weight for "no"'),
        ({"Rain": {"yes": -1, "no": 1}}, "must weigh each state"),
        ({"Rain": {"yes": "1", "no": 1}}, "must weigh each state"),
    ],
)
def test_bad_evidence_is_refused_by_name(lawn, evidence, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        ask(lawn, evidence=evidence)

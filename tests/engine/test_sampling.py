import math

import numpy as np
import pytest

from engine.control import Control
from engine.errors import BayesdError, ImpossibleEvidence
from engine.inference.query import EXACT_METHODS, METHODS
from tests.support import networks
from tests.support.networks import ask

SAMPLERS = [method for method in METHODS if method not in EXACT_METHODS]
every_sampler = pytest.mark.parametrize("method", SAMPLERS)


def assert_near(result, variable, state, expected):
    assert result["converged"]
    assert (
        abs(result["marginals"][variable][state] - expected)
        < 4 * result["standard_errors"][variable][state]
        <= 0.004
    )


@every_sampler
def test_a_sampler_reaches_its_tolerance_around_the_right_answer(method):
    result = ask(networks.confounded(), method, {"Y": 1})
    assert not result["exact"]
    assert_near(result, "Z", "1", 0.735294)


@every_sampler
def test_a_deterministic_table_does_not_trap_a_sampler(method):
    assert_near(ask(networks.or_gate(), method, {"D": 1}), "C", "1", 0.876106)


@pytest.mark.parametrize("method", METHODS)
def test_impossible_evidence_is_caught_even_where_it_is_irrelevant_to_the_target(method):
    with pytest.raises(ImpossibleEvidence, match='"A" = "1" and "C" = "0" cannot occur together'):
        ask(networks.or_gate(), method, {"A": 1, "B": 0, "C": 0}, ["D"])


@every_sampler
def test_errors_are_true_on_random_networks_with_every_form_of_evidence(method):
    random, scores = np.random.default_rng(7), []
    for seed in range(60):
        network = networks.random_network(random)
        evidence, do = networks.random_findings(random, network)
        targets = networks.random_names(random, network)
        weights = networks.joint_weights(network, targets, evidence, do)
        total = sum(weights.values())
        if total < 1e-3:
            continue
        result = ask(network, method, evidence, targets, do, joint=True, seed=seed, tolerance=0.005)
        assert result["converged"]
        for row in result["joint"]["rows"]:
            expected = weights[tuple(row["states"])] / total
            assert abs(row["probability"] - expected) < 5 * row["standard_error"]
            if 0.01 < expected < 0.99:
                scores.append((row["probability"] - expected) / row["standard_error"])
        for state, probability in result["marginals"][targets[0]].items():
            expected = sum(weight for states, weight in weights.items() if states[0] == state) / total
            assert abs(probability - expected) <= 5 * result["standard_errors"][targets[0]][state] + 1e-12
        if method != "gibbs":
            assert result["log_evidence_probability"] == pytest.approx(math.log(total), abs=0.05)
    assert 0.8 < np.sqrt(np.mean(np.square(scores))) < 1.2


@every_sampler
def test_a_seed_gives_the_same_answer_on_any_number_of_threads(lawn, method):
    one, three, other = (
        ask(lawn, method, {"WetGrass": "yes"}, seed=seed, samples=2_000_000, control=Control(threads=threads))
        for seed, threads in ((5, 1), (5, 3), (6, 1))
    )
    assert one == three
    assert one["marginals"] != other["marginals"]


@every_sampler
def test_a_state_never_drawn_has_an_error_above_zero(method):
    result = ask(networks.binary(A=("", [1e-12]), B=("A", [0, 1])), method, samples=10_000)
    assert result["marginals"]["B"]["1"] < 1e-11
    assert result["standard_errors"]["B"]["1"] > 1e-5


@every_sampler
def test_a_sampler_returns_what_it_has_when_time_is_up(lawn, method):
    control = Control(time_limit=0.2)
    result = ask(lawn, method, {"WetGrass": "yes"}, tolerance=1e-7, control=control)
    assert not result["converged"]
    assert "above the tolerance" in result["warnings"][-1]
    assert result["marginals"]["Rain"]["yes"] == pytest.approx(0.6492, abs=0.05)
    assert control.progress.estimate()["marginals"] == result["marginals"]


def test_rejection_reports_its_acceptance_rate(lawn):
    result = ask(lawn, "rejection", {"WetGrass": "yes"}, samples=100_000)
    assert result["diagnostics"]["samples"] == 100_000
    assert result["diagnostics"]["acceptance_rate"] == pytest.approx(0.75, abs=0.005)


def test_with_no_usable_draw_the_error_says_that_the_evidence_is_only_rare():
    network, evidence = networks.torn_root(400)
    with pytest.raises(
        BayesdError, match=r"possible but rare, with probability 1\.6e-1140.*junction_tree"
    ) as caught:
        ask(network, "rejection", evidence, samples=100_000)
    assert caught.value.code == "rare_evidence"


@pytest.mark.parametrize("method", SAMPLERS[1:])
def test_weights_do_not_underflow(method):
    network, evidence = networks.torn_root(400)
    assert_near(ask(network, method, evidence), "Root", "1", 0.5)

import json
import math
import tracemalloc

import numba
import numpy as np
import pytest

from benchmarks import calibration
from engine import limits
from engine.control import Control
from engine.errors import BayesdError, ImpossibleEvidence
from engine.formats.networks import read_network
from engine.inference.gibbs import blocking
from engine.inference.query import EXACT_METHODS, METHODS
from engine.monte_carlo import alias
from engine.monte_carlo.streams import fill_random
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
        BayesdError, match=r"possible but rare, with probability 1\.6e-1140.*importance"
    ) as caught:
        ask(network, "rejection", evidence, samples=100_000)
    assert caught.value.code == "rare_evidence"


@pytest.mark.parametrize("method", SAMPLERS[1:])
def test_weights_do_not_underflow(method):
    network, evidence = networks.torn_root(400)
    assert_near(ask(network, method, evidence), "Root", "1", 0.5)


def test_chains_that_disagree_widen_the_error_and_are_not_converged(monkeypatch):
    monkeypatch.setattr(blocking, "TIGHT", 0)  # no blocks, so no chain can cross the gate
    result = ask(networks.or_gate(), "gibbs", {"D": 1})
    assert not result["converged"]
    assert "The chains disagree" in result["warnings"][0]
    assert abs(result["marginals"]["C"]["1"] - 0.876106) < result["standard_errors"]["C"]["1"]


def test_overlapping_blocks_serve_where_no_tree_fits(monkeypatch):
    document = networks.grid_document(8, 3)
    for variable in document["variables"]:
        variable["table"][0] = [0.5, 0.5, 0]
    evidence = {"V7_7": 0, "V7_2": 1, "V3_7": 2}
    exact = ask(networks.from_document(document), evidence=evidence)["marginals"]
    monkeypatch.setattr(limits, "INFERENCE_BYTES", 300_000)
    monkeypatch.setattr(blocking, "BLOCK_CELLS", 1500)
    result = ask(networks.from_document(document), "gibbs", evidence, tolerance=0.003)
    assert result["converged"]
    assert 5 < result["diagnostics"]["largest_block"] < 55
    for name, row in exact.items():
        assert result["marginals"][name] == pytest.approx(
            row, abs=4.5 * max(result["standard_errors"][name].values())
        )


@every_sampler
def test_memory_does_not_grow_with_the_number_of_draws(lawn, method):
    ask(lawn, method, {"WetGrass": "yes"}, samples=1000)
    tracemalloc.start()
    ask(lawn, method, {"WetGrass": "yes"}, samples=20_000_000)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 10_000_000  # half a byte a draw


def test_the_generator_is_xoshiro256_plus_plus():
    def rotated(word, bits):
        return (word << bits | word >> 64 - bits) % 2**64

    state, generators = [1, 2, 3, 4], np.array([[1], [2], [3], [4]], np.uint64)
    draw, word = numba.njit(lambda generators, words: fill_random(generators, words)), np.empty(1, np.uint64)
    for _ in range(100):
        draw(generators, word)
        assert word[0] == (rotated((state[0] + state[3]) % 2**64, 23) + state[0]) % 2**64
        shifted = (state[1] << 17) % 2**64
        for target, source in ((2, 0), (3, 1), (1, 2), (0, 3)):
            state[target] ^= state[source]
        state[2:] = state[2] ^ shifted, rotated(state[3], 45)


def test_alias_tables_keep_tiny_probabilities_and_zeros():
    random, fill = np.random.default_rng(0), numba.njit(lambda p, c, s, t: alias.fill_row(p, c, s, t))
    for size in random.integers(2, 40, 200):
        row = random.dirichlet(np.ones(size)) * random.choice([0, 1e-11, 1], size) + np.eye(size)[-1] / 10
        row, cells = row / row.sum(), np.empty(size, np.uint64)
        fill(row, cells, np.empty(size), np.empty(size, np.int64))
        kept = (cells >> 14) / 2**50
        implied = (kept + np.bincount((cells & 2**14 - 1).astype(int), 1 - kept, size)) / size
        assert implied == pytest.approx(row, abs=2e-15)
        assert ((implied > 0) == (row > 0)).all()


@pytest.mark.parametrize("method", ["importance", "gibbs"])
def test_error_bars_are_true_on_public_networks_with_rare_evidence(corpus, method):
    outcomes = []
    for name in ("asia", "child", "insurance", "alarm", "hepar2", "water", "pathfinder"):
        network = read_network((corpus / f"networks/{name}.bif.gz").read_bytes()).network
        for question in calibration.questions(network, 6):
            outcomes.append(
                calibration.outcome(network, *question, method, 600, seed=len(outcomes), tolerance=0.003)
            )
    converged, within_two, largest, root_mean_square = calibration.summary(outcomes)
    assert (converged >= 0.9, within_two >= 0.93, largest < 6, 0.7 < root_mean_square < 1.3) == (True,) * 4


@pytest.mark.parametrize("name", ["asia", "pigs"])
def test_gibbs_is_right_by_default_on_networks_full_of_zeros(corpus, name):
    (case,) = [
        case for case in json.loads((corpus / "answers/queries.json").read_text()) if case["network"] == name
    ]
    network = read_network((corpus / f"networks/{name}.bif.gz").read_bytes()).network
    result = ask(network, "gibbs", case["evidence"], list(case["marginals"]))
    for variable, row in case["marginals"].items():
        for state, probability in row.items():
            assert_near(result, variable, state, probability)


def test_importance_sampling_draws_from_the_tree_where_loops_defeat_its_proposal():
    """Parity constraints around a ring tell belief propagation nothing, and one draw in 2^19 meets them all."""
    bits = {f"B{i}": ("", [0.5]) for i in range(20)}
    checks = {f"C{i}": ([f"B{i}", f"B{(i + 1) % 20}"], [0, 1, 1, 0]) for i in range(20)}
    result = ask(networks.binary(**bits, **checks), "importance", dict.fromkeys(checks, 0))
    assert_near(result, "B7", "1", 0.5)
    assert result["log_evidence_probability"] == pytest.approx(-19 * math.log(2))


@pytest.mark.parametrize("tree_fits", [True, False])
@pytest.mark.parametrize("method", SAMPLERS[1:])
@pytest.mark.parametrize("rarity", [1e-4, 1e-6, 1e-9])
def test_a_rare_but_heavy_state_is_found_or_the_result_says_that_it_was_missed(
    monkeypatch, tree_fits, method, rarity
):
    if not tree_fits:
        monkeypatch.setattr("engine.inference.junction_tree.planning.CELLS_PER_SECOND", 0)
    network = networks.binary(R=("", [rarity]), E=("R", [rarity, 1 - rarity]))
    result = ask(
        network, method, {"E": 1}, control=Control(time_limit=0.3 if method == "likelihood_weighting" else 60)
    )
    assert result["converged"] or method == "likelihood_weighting"
    assert abs(result["marginals"]["R"]["1"] - 0.5) < 4 * result["standard_errors"]["R"]["1"]


def test_gibbs_is_not_trapped_in_silence_by_many_weak_couplings():
    hidden = {f"H{i}": ("R", [0.1, 0.9]) for i in range(40)}
    seen = {f"E{i}": ([f"H{i}"], [0.4, 0.6]) for i in range(40)}
    network, evidence = networks.binary(R=("", [0.001]), **hidden, **seen), dict.fromkeys(seen, 1)
    result = ask(network, "gibbs", evidence, ["R"])
    odds = 0.001 / 0.999 * (0.58 / 0.42) ** 40
    assert not result["converged"]
    assert abs(result["marginals"]["R"]["1"] - odds / (1 + odds)) < 2 * result["standard_errors"]["R"]["1"]


@pytest.mark.parametrize("samples", [1000, 10_000, 1_000_000])
def test_a_short_gibbs_run_of_independent_sweeps_converges(samples):
    result = ask(networks.or_gate(), "gibbs", {"D": 1}, samples=samples)
    assert result["converged"]
    assert samples <= result["diagnostics"]["samples"] < samples + 256
    assert result["standard_errors"]["C"]["1"] < 1.3 * math.sqrt(0.25 / samples)


def test_gibbs_starts_from_the_tree_where_valid_states_are_too_rare_to_draw():
    copies = {"B": ("A", [0, 1]), "C": ("A", [0, 1]), "X": ("BC", [0, 1, 1, 0])}
    network = networks.binary(A=("", [0.3]), **copies, R=("", [1e-12]), E=("XR", [0, 1, 1, 1]))
    assert_near(ask(network, "gibbs", {"E": 1}), "A", "1", 0.3)

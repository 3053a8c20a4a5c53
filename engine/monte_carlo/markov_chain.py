"""A finite Markov chain, given by its transition matrix: where it settles, and how fast."""

import math
from typing import Any

import numpy as np

from engine.compiled import BoolArray, FloatArray, FloatMatrix, IntArray, WordArray, WordMatrix, kernel
from engine.control import Control, Progress
from engine.errors import InvalidInput
from engine.monte_carlo import alias
from engine.monte_carlo.streams import fill_random, streams

STEPS_PER_CALL = 20_000_000
LANES = 256
ROUNDING = 1e-9


def analyse(transitions: FloatMatrix, start: int, steps: int, seed: int, control: Control) -> dict[str, Any]:
    classes = _closed_classes(transitions)
    stationary = np.zeros((len(classes), len(transitions)))
    periods, balanced = [], True
    for distribution, members in zip(stationary, classes):
        within = transitions[np.ix_(members, members)]
        distribution[members] = _stationary(within, control)
        flows = distribution[members, None] * within
        balanced &= np.allclose(flows, flows.T, rtol=ROUNDING, atol=1e-300)
        periods.append(_period(within > 0))
    irreducible = len(classes[0]) == len(transitions)
    settles = periods == [1]
    gap = _spectral_gap(transitions, reversible=irreducible and balanced) if settles else 0.0
    visits = _simulate(transitions, start, steps, seed, control)
    return {
        "stationary": stationary.tolist(),
        "closed_classes": [members.tolist() for members in classes],
        "simulated": (visits / visits.sum()).tolist(),
        "steps": int(visits.sum()),
        "irreducible": irreducible,
        "period": math.lcm(*periods),
        "detailed_balance": bool(balanced),
        "spectral_gap": gap,
    }


def _closed_classes(transitions: FloatMatrix) -> list[IntArray]:
    """The sets of states that reach each other and nothing else."""
    reaches = (transitions > 0) | np.eye(len(transitions), dtype=np.bool_)
    for through in range(len(reaches)):
        reaches[reaches[:, through]] |= reaches[through]
    recurrent = ~(reaches & ~reaches.T).any(axis=1)
    return [np.flatnonzero(reaches[first]) for first in np.unique(reaches[recurrent].argmax(axis=1))]


def _stationary(transitions: FloatMatrix, control: Control) -> FloatArray:
    """By state reduction (Grassmann, Taksar and Heyman), which never subtracts, so rare moves keep their digits."""
    reduced = transitions.copy()
    for state in range(len(reduced) - 1, 0, -1):
        control.report(1 - state / len(reduced), "solving")
        if (leaving := reduced[state, :state].sum()) < 1e-290:
            raise InvalidInput(
                "Some of the chain's moves are too improbable to compute with. Round them to zero."
            )
        reduced[:state, state] /= leaving
        reduced[:state, :state] += np.outer(reduced[:state, state], reduced[state, :state])
    weights = np.ones(len(reduced))
    for state in range(1, len(reduced)):
        weights[state] = weights[:state] @ reduced[:state, state]
        weights[: state + 1] /= weights[: state + 1].sum()
    return weights


def _period(moves: BoolArray) -> int:
    """Of an irreducible chain: the common divisor of how far each move is from adding one to the distance."""
    distances = np.full(len(moves), -1)
    frontier, distance = np.arange(len(moves)) == 0, 0
    while frontier.any():
        distances[frontier], distance = distance, distance + 1
        frontier = moves[frontier].any(axis=0) & (distances < 0)
    sources, destinations = moves.nonzero()
    return int(np.gcd.reduce(distances[sources] + 1 - distances[destinations]))


def _spectral_gap(transitions: FloatMatrix, reversible: bool) -> float:
    """One less the second largest modulus of an eigenvalue. A reversible chain is similar to a symmetric matrix."""
    roots = np.sqrt(transitions)
    eigenvalues = np.linalg.eigvalsh(roots * roots.T) if reversible else np.linalg.eigvals(transitions)
    return max(0.0, 1 - float(np.sort(np.abs(eigenvalues))[:-1].max(initial=0)))


def _simulate(transitions: FloatMatrix, state: int, steps: int, seed: int, control: Control) -> IntArray:
    size = len(transitions)
    cells, visits = np.empty((size, size), np.uint64), np.zeros(size, np.int64)
    _fill_aliases(transitions, cells, np.empty(size), np.empty(size, np.int64))
    generators, words = streams(seed, 0, LANES), np.empty(LANES, np.uint64)
    for done in range(0, steps, STEPS_PER_CALL):
        state = _walk(cells, generators, words, state, min(STEPS_PER_CALL, steps - done), visits)
        control.progress = Progress(done / steps, "simulating")
        if control.time_is_up:
            break
    return visits


@kernel
def _fill_aliases(transitions: FloatMatrix, cells: WordMatrix, shares: FloatArray, stack: IntArray) -> None:
    for state in range(len(transitions)):
        alias.fill_row(transitions[state], cells[state], shares, stack)


@kernel
def _walk(
    cells: WordMatrix, generators: WordMatrix, words: WordArray, state: int, steps: int, visits: IntArray
) -> int:
    for done in range(0, steps, len(words)):
        fill_random(generators, words)
        for word in words[: steps - done]:
            number = alias.scaled(word, len(cells))
            state = int(np.int64(alias.outcome(number, cells[state, alias.picked(number)])))
            visits[state] += 1
    return state

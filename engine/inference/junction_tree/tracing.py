"""States read back from collected messages, roots first: the most probable ones, or exact random draws."""

import math

import numpy as np

from engine.compiled import FloatArray, IntMatrix, Record, StateMatrix, WordArray, WordMatrix, helper, kernel
from engine.inference.evidence import state_weight
from engine.inference.junction_tree.propagation import MAXIMISED, Run
from engine.inference.junction_tree.propagator import Propagator
from engine.inference.junction_tree.tasks import NONE
from engine.inference.junction_tree.tree import Tree
from engine.monte_carlo.streams import fill_random, uniform


def best_states(propagator: Propagator) -> list[int]:
    """By variable; only the entries of those that were MAXIMISED mean anything."""
    states = np.zeros((len(propagator.roles), 1), np.uint16)
    draw_states(propagator, np.empty((4, 0), np.uint64), states)
    return [int(state) for state in states[:, 0]]


def draw_states(propagator: Propagator, generators: WordMatrix, states: StateMatrix) -> None:
    """Fill in the rows of the tree's variables with a draw from the posterior for each generator."""
    tree, lanes = propagator.tree, states.shape[1]
    cells = np.zeros((len(tree.buckets), lanes), np.int64)
    room = np.empty(tree.buckets["states"].max())
    _trace(tree, propagator.state, generators, np.empty(generators.shape[1], np.uint64), cells, room, states)


@kernel
def _trace(
    tree: Tree,
    run: Run,
    generators: WordMatrix,
    words: WordArray,
    cells: IntMatrix,
    room: FloatArray,
    states: StateMatrix,
) -> None:
    """With no generators, take the best state. `cells` holds the cell that each bucket's separator is in."""
    for position in range(len(tree.buckets) - 1, 0, -1):
        bucket = tree.buckets[position]
        if not len(words) and run.roles[bucket.variable] != MAXIMISED:
            continue
        fill_random(generators, words)
        weights = room[: bucket.states]
        for lane in range(states.shape[1]):
            outer, inner = divmod(cells[position, lane], bucket.block)
            _weigh_states(tree, run, bucket, outer, inner, weights)
            state = _pick(weights, uniform(words[lane])) if len(words) else _likeliest(weights)
            states[bucket.variable, lane] = state
            for entry in tree.inputs[bucket.first_input : bucket.end_input]:
                if entry.child != NONE:
                    cells[entry.child, lane] = state * entry.stride + _offset(tree, entry, outer, inner)


@helper
def _offset(tree: Tree, entry: Record, outer: int, inner: int) -> int:
    return int(np.int64(tree.offsets[entry.outer + outer]) + tree.offsets[entry.inner + inner])


@helper
def _weigh_states(tree: Tree, run: Run, bucket: Record, outer: int, inner: int, weights: FloatArray) -> None:
    for state in range(bucket.states):
        weight = state_weight(run.evidence, bucket.variable, bucket.state_start, state)
        weights[state] = math.log(weight) if run.logs else weight
    for entry in tree.inputs[bucket.first_input : bucket.end_input]:
        if entry.child == NONE or not run.statuses[entry.child].silent:
            source = run.tables if entry.child == NONE else run.messages
            start = entry.start + _offset(tree, entry, outer, inner)
            for state in range(bucket.states):
                value = source[start + state * entry.stride]
                weights[state] = weights[state] + value if run.logs else weights[state] * value
    if run.logs:
        largest = weights[_likeliest(weights)]
        for state in range(bucket.states):
            weights[state] = math.exp(weights[state] - largest)


@helper
def _likeliest(weights: FloatArray) -> int:
    best = 0
    for state in range(len(weights)):
        if weights[state] > weights[best]:
            best = state
    return best


@helper
def _pick(weights: FloatArray, chance: float) -> int:
    total, running, state = 0.0, 0.0, 0
    for weight in weights:
        total += weight
    for weight in weights[:-1]:
        running += weight
        state += running <= chance * total
    return state

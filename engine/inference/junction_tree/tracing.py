"""States read back from collected messages, roots first: the most probable ones, or exact random draws.

Draws are made side by side, a bucket at a time, so that the innermost loops run over them.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.compiled import (
    FloatMatrix,
    IndexMatrix,
    Record,
    StateMatrix,
    WordArray,
    WordMatrix,
    helper,
    kernel,
)
from engine.inference.evidence import state_weight
from engine.inference.junction_tree.propagation import MAXIMISED, Run
from engine.inference.junction_tree.propagator import Propagator
from engine.inference.junction_tree.tasks import NONE
from engine.inference.junction_tree.tree import Tree
from engine.monte_carlo.categorical import draw_lanes


class Room(NamedTuple):
    """Every array has a column per draw."""

    words: WordArray
    cells: IndexMatrix  # by bucket: the cell that its separator is in
    places: IndexMatrix  # that cell's block, its place within the block, and its place in the input at hand
    weights: FloatMatrix  # by state; the last two rows are for totals


def best_states(propagator: Propagator) -> list[int]:
    """By variable; only the entries of those that were MAXIMISED mean anything."""
    states = np.zeros((len(propagator.roles), 1), np.uint16)
    draw_states(propagator, np.empty((4, 0), np.uint64), states)
    return [int(state) for state in states[:, 0]]


def draw_states(propagator: Propagator, generators: WordMatrix, states: StateMatrix) -> None:
    """Fill in the rows of the tree's variables with a draw from the posterior for each generator."""
    tree, lanes = propagator.tree, states.shape[1]
    cells = np.empty((len(tree.buckets) + 3, lanes), np.uint32)
    weights = np.empty((tree.buckets["states"].max() + 2, lanes))
    room = Room(np.empty(generators.shape[1], np.uint64), cells[3:], cells[:3], weights)
    _trace(tree, propagator.state, generators, room, states)


@kernel
def _trace(tree: Tree, run: Run, generators: WordMatrix, room: Room, states: StateMatrix) -> None:
    """With no generators, take the best state."""
    for position in range(len(tree.buckets) - 1, 0, -1):
        bucket = tree.buckets[position]
        if not len(room.words) and run.roles[bucket.variable] != MAXIMISED:
            continue
        own_states, cells, block = states[bucket.variable], room.cells[position], np.uint32(bucket.block)
        for lane in range(len(cells)):
            cell = cells[lane] if bucket.parent != NONE else np.uint32(0)
            outer = cell // block if bucket.blocks > 1 else 0
            room.places[0, lane], room.places[1, lane] = outer, cell - outer * block
        _weigh_states(tree, run, bucket, room)
        if len(room.words):
            draw_lanes(generators, room.words, room.weights, bucket.states, own_states)
        else:
            own_states[0] = _likeliest(room.weights[: bucket.states], 0)
        for entry in tree.inputs[bucket.first_input : bucket.end_input]:
            if entry.child != NONE:
                _locate(tree, entry, room)
                child_cells, places = room.cells[entry.child], room.places[2]
                for lane in range(len(cells)):
                    child_cells[lane] = places[lane] + np.uint32(entry.stride) * np.uint32(own_states[lane])


@helper
def _locate(tree: Tree, entry: Record, room: Room) -> None:
    by_block, within_block = tree.offsets[entry.outer :], tree.offsets[entry.inner :]
    blocks, inner_cells, places = room.places[0], room.places[1], room.places[2]
    for lane in range(len(places)):
        places[lane] = by_block[blocks[lane]] + within_block[inner_cells[lane]]


@helper
def _weigh_states(tree: Tree, run: Run, bucket: Record, room: Room) -> None:
    weights, places = room.weights[: bucket.states], room.places[2]
    for state in range(bucket.states):
        weight = state_weight(run.evidence, bucket.variable, bucket.state_start, state)
        row, weight = weights[state], math.log(weight) if run.logs else weight
        for lane in range(len(row)):
            row[lane] = weight
    if run.evidence.observed[bucket.variable] < 0:
        for entry in tree.inputs[bucket.first_input : bucket.end_input]:
            if entry.child == NONE or not run.statuses[entry.child].silent:
                _locate(tree, entry, room)
                source = run.tables if entry.child == NONE else run.messages
                for state in range(bucket.states):
                    row, values = weights[state], source[entry.start + state * entry.stride :]
                    for lane in range(len(row)):
                        row[lane] = (
                            row[lane] + values[places[lane]] if run.logs else row[lane] * values[places[lane]]
                        )
    for lane in range(len(places) if run.logs else 0):
        largest = weights[_likeliest(weights, lane), lane]
        for state in range(bucket.states):
            weights[state, lane] = math.exp(weights[state, lane] - largest)


@helper
def _likeliest(weights: FloatMatrix, lane: int) -> int:
    best = 0
    for state in range(len(weights)):
        if weights[state, lane] > weights[best, lane]:
            best = state
    return best

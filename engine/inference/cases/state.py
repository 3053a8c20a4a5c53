"""A case, and the room in which it is solved."""

from typing import NamedTuple

import numpy as np

from engine import bitsets
from engine.compiled import BoolArray, FloatArray, IndexArray, IntArray, WordMatrix
from engine.inference.evidence import UNOBSERVED

IRRELEVANT, KNOWN = -2, -1
SOLVED, TOO_LARGE, UNDERFLOWED = range(3)


class Case(NamedTuple):
    """Arrays are by variable."""

    families: IntArray  # in the layout
    table_start: IntArray  # in the values
    observed: IntArray  # as in evidence
    weights: FloatArray
    is_set: BoolArray  # by intervention, so that its table does not count
    is_wanted: BoolArray
    joint: IntArray  # variables whose joint table is wanted, all of them marked in `is_wanted`

    @classmethod
    def blank(cls, table_start: IntArray) -> "Case":
        """For the network whose tables start here."""
        count = len(table_start) - 1
        is_set, is_wanted = np.zeros((2, count), np.bool_)
        observed, no_joint = np.full(count, UNOBSERVED), np.empty(0, np.int64)
        return cls(np.arange(count), table_start, observed, np.empty(0), is_set, is_wanted, no_joint)


class Buckets(NamedTuple):
    """One thread's room. Each unknown variable is a node, with a bucket of inputs whose product is its clique.

    Of n variables, input v is v's table, n + v its weights, 2n + x the message from node x, and 3n the joint.
    """

    totals: IntArray  # of relevant variables, and of nodes
    relevant: IntArray
    nodes: IntArray  # by variable: its node, KNOWN or IRRELEVANT
    variables: IntArray  # this and the next eight are by node
    graph: WordMatrix  # once a node is eliminated, its row is its separator
    costs: FloatArray
    positions: IntArray
    first_input: IntArray
    clique_start: IntArray  # its own state changes fastest; its message follows the clique
    message_cells: IntArray
    strides: IntArray
    states: IntArray
    order: IntArray
    members: IntArray
    next_input: IntArray  # this and the next two are by input
    base: IntArray  # where it starts, given what is known
    offset_start: IntArray
    cells: FloatArray
    offsets: IndexArray  # by input and cell of its clique: how far from `base`

    @classmethod
    def room_for(cls, variables: int, most_cells: int) -> "Buckets":
        """The system supplies only as much of it as gets used."""
        relevant, nodes, of_nodes, *by_node = np.zeros((11, variables + 1), np.int64)
        return cls._make(
            (
                np.zeros(2, np.int64),
                relevant,
                nodes,
                of_nodes,
                bitsets.empty_sets(variables, variables),
                np.empty(variables),
                *by_node,
                *np.empty((3, 3 * variables + 1), np.int64),
                np.empty(most_cells),
                np.empty(3 * most_cells, np.uint32),
            )
        )

"""A sweep as arrays: the junction trees of all blocks, one after another."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.compiled import IndexArray, IntArray, record_type
from engine.inference.evidence import Evidence
from engine.inference.gibbs.blocking import Block
from engine.inference.junction_tree.tree import NONE
from engine.network import Network

SAFE_PRODUCT = 1e-200
MOST_MESSAGES = 12

# `clique` and `message` are rows of the chains' scratch; a step that `records` adds to the estimate.
STEP = record_type("variable states separator clique message first_input end_input logs records")
# `child` is the step that sends the message, counted within the block, or NONE for a table.
INPUT = record_type("child start stride offsets first_neighbour end_neighbour")
NEIGHBOUR = record_type("variable stride")  # one outside the block, whose state picks the part of a table


class Program(NamedTuple):
    block_start: IntArray
    steps: Annotated[NDArray[np.void], STEP, 1]
    inputs: Annotated[NDArray[np.void], INPUT, 1]
    neighbours: Annotated[NDArray[np.void], NEIGHBOUR, 1]
    offsets: IndexArray  # for each input, by cell of its step's separator
    scratch_rows: int
    work: int  # cells read in one sweep


def program_for(network: Network, evidence: Evidence, blocks: Sequence[Block]) -> Program:
    flat = network.flat
    block_start, offsets = [0], [np.empty(0, np.uint32)]
    steps: list[tuple[int, ...]] = []
    inputs: list[tuple[int, ...]] = []
    neighbours: list[tuple[int, int]] = []
    recorded: set[int] = set()
    scratch_rows = offset_count = work = 0
    for block in blocks:
        tree, members = block.plan.tree, set(block.members)
        step_of: dict[int, int] = {}
        rows = 0
        for position, bucket in enumerate(tree.buckets):
            variable, states = int(bucket["variable"]), int(bucket["states"])
            if variable not in members:
                continue
            separator = int(bucket["block"] * bucket["blocks"])
            first_input, least, messages = len(inputs), 1.0, 0
            for child, table, start, stride, outer, inner, _, smallest in tree.inputs[
                bucket["first_input"] : bucket["end_input"]
            ].tolist():
                first_neighbour = len(neighbours)
                if child == NONE:
                    least *= smallest
                    slots = slice(*flat.parent_start[table : table + 2])
                    family = [*zip(network.parents[table], flat.strides[slots].tolist()), (table, 1)]
                    neighbours += [
                        (v, stride) for v, stride in family if v not in members and evidence.observed[v] < 0
                    ]
                else:
                    messages += 1
                    child = step_of[child]
                    start = steps[block_start[-1] + child][4]
                inputs.append((child, start, stride, offset_count, first_neighbour, len(neighbours)))
                by_block = tree.offsets[outer : outer + bucket["blocks"]]
                offsets.append(np.add.outer(by_block, tree.offsets[inner : inner + bucket["block"]]).ravel())
                offset_count += separator
            step_of[position] = len(step_of)
            message = rows + states * separator if bucket["parent"] != NONE else NONE
            logs = least < SAFE_PRODUCT or messages > MOST_MESSAGES
            steps.append(
                (
                    variable,
                    states,
                    separator,
                    rows,
                    message,
                    first_input,
                    len(inputs),
                    logs,
                    variable not in recorded,
                )
            )
            recorded.add(variable)
            rows += (states + 1) * separator
            work += states * separator * (len(inputs) - first_input + 1) * (10 if logs else 1) + 8 * states
        block_start.append(len(steps))
        scratch_rows = max(scratch_rows, rows)
    records = np.array(steps, STEP), np.array(inputs, INPUT), np.array(neighbours, NEIGHBOUR)
    return Program(np.array(block_start), *records, np.concatenate(offsets), scratch_rows, work)

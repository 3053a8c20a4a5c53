"""The posterior by listing every DAG. It shares no mathematics with `exact`, so each checks the other."""

import math

import numpy as np

from engine.compiled import FloatArray, IntArray, IntMatrix, helper, kernel
from engine.control import Control
from engine.learning.scoring.candidates import Candidates, Families
from engine.learning.structures import DRAWS, Posterior

DAG_COUNTS = (1, 1, 3, 25, 543, 29_281, 3_781_503)
BITS = 8  # a DAG is one integer, with this many bits for each variable


def posterior(families: Families, top: int, seed: int, control: Control) -> Posterior:
    control.report(0, "enumerating")
    candidates, variables = families.candidates, families.candidates.variables
    dags, scores = np.zeros((2, DAG_COUNTS[variables]), np.int64), np.empty(DAG_COUNTS[variables])
    room = np.zeros((variables + 1, variables), np.int64)
    count = _enumerate(candidates, candidates.start[:-1] - 1, room, dags, scores)
    (choices, lineages), scores = dags[:, :count], scores[:count]
    weights = np.exp(scores - scores.max())
    log_total = scores.max() + math.log(weights.sum())
    weights /= weights.sum()

    def field(codes: IntArray, variable: int) -> IntArray:
        return codes >> BITS * variable & (1 << BITS) - 1

    def slots(chosen: IntArray) -> IntMatrix:
        return np.column_stack(
            [field(choices[chosen], own) + candidates.start[own] for own in range(variables)]
        )

    sizes = enumerate(np.diff(candidates.start))
    probabilities = np.concatenate(
        [np.bincount(field(choices, own), weights, size) for own, size in sizes], dtype=np.float64
    )
    is_member = np.arange(1 << variables) >> np.arange(variables)[:, None] & 1
    ancestors = [
        is_member @ np.bincount(field(lineages, own), weights, 1 << variables) for own in range(variables)
    ]
    leaders = np.argpartition(-scores, min(top, count) - 1)[:top]
    drawn = np.random.default_rng(seed).choice(count, DRAWS, p=weights)
    return families.posterior(probabilities, np.transpose(ancestors), slots(leaders), slots(drawn), log_total)


@kernel
def _enumerate(
    candidates: Candidates, slots: IntArray, ancestors: IntMatrix, dags: IntMatrix, scores: FloatArray
) -> int:
    """Give each variable in turn every parent set that closes no cycle.

    Row v of `ancestors` holds everyone's ancestors under the choices made for the variables before v.
    `dags` gets each DAG as its choices among the candidates, and as its ancestors.
    """
    variables, count, variable = len(slots), 0, 0
    while variable >= 0:
        slots[variable] += 1
        if slots[variable] == candidates.start[variable + 1]:
            slots[variable] = candidates.start[variable] - 1
            variable -= 1
        elif _adopt(ancestors, variable, candidates.parents[slots[variable]]):
            if variable + 1 < variables:
                variable += 1
                continue
            scores[count] = 0.0
            for child in range(variables):
                dags[0, count] |= slots[child] - candidates.start[child] << BITS * child
                dags[1, count] |= ancestors[variables, child] << BITS * child
                scores[count] += candidates.log_weights[slots[child]]
            count += 1
    return count


@helper
def _adopt(ancestors: IntMatrix, child: int, parents: int) -> bool:
    """Fill in the next row of `ancestors`; false if the child would become its own."""
    before, after = ancestors[child], ancestors[child + 1]
    gained = parents
    for variable in range(len(before)):
        if parents >> variable & 1:
            gained |= before[variable]
    for variable in range(len(before)):
        inherits = variable == child or before[variable] >> child & 1
        after[variable] = before[variable] | gained if inherits else before[variable]
    return not gained >> child & 1

"""The posterior by listing every DAG. It shares no mathematics with `exact`, so each checks the other."""

import math

import numpy as np

from engine.compiled import FloatArray, FloatMatrix, IntArray, IntMatrix, helper, kernel
from engine.control import Control
from engine.learning.families import Posterior

DAG_COUNTS = (1, 1, 3, 25, 543, 29_281, 3_781_503)
BITS = 8  # a DAG is one integer, with this many bits for each variable's parents


def posterior(parent_sets: IntArray, log_weights: FloatMatrix, top: int, control: Control) -> Posterior:
    variables = log_weights.shape[1]
    (dags, lineages), scores = _all_dags(parent_sets, log_weights, control)
    weights = np.exp(scores - scores.max())
    total = weights.sum()
    is_member = np.arange(1 << variables) >> np.arange(variables)[:, None] & 1

    def by_member(codes: IntArray) -> FloatMatrix:
        sets = (codes >> BITS * variable & (1 << BITS) - 1 for variable in range(variables))
        return np.array([is_member @ np.bincount(own, weights, 1 << variables) / total for own in sets]).T

    leaders = np.argpartition(-scores, min(top, len(scores)) - 1)[:top]
    best = [tuple(int(dag).to_bytes(variables, "little")) for dag in dags[leaders]]
    return Posterior(scores.max() + math.log(total), by_member(dags), by_member(lineages), best)


def log_total(parent_sets: IntArray, log_weights: FloatMatrix, control: Control) -> float:
    return posterior(parent_sets, log_weights, 1, control).log_total


def _all_dags(
    parent_sets: IntArray, log_weights: FloatMatrix, control: Control
) -> tuple[IntMatrix, FloatArray]:
    """Each DAG as its parents and as its ancestors, and its log weight."""
    control.report(0, "enumerating")
    variables = log_weights.shape[1]
    dags, scores = np.zeros((2, DAG_COUNTS[variables]), np.int64), np.empty(DAG_COUNTS[variables])
    ancestors = np.zeros((variables + 1, variables), np.int64)
    count = _enumerate(parent_sets, log_weights, np.full(variables, -1), ancestors, dags, scores)
    return dags[:, :count], scores[:count]


@kernel
def _enumerate(
    parent_sets: IntArray,
    log_weights: FloatMatrix,
    choices: IntArray,
    ancestors: IntMatrix,
    dags: IntMatrix,
    scores: FloatArray,
) -> int:
    """Give each variable in turn every parent set that closes no cycle.

    Row v of `ancestors` holds everyone's ancestors under the choices made for the variables before v.
    """
    variables, count, variable = len(choices), 0, 0
    while variable >= 0:
        choices[variable] += 1
        if choices[variable] == len(parent_sets):
            choices[variable] = -1
            variable -= 1
        elif log_weights[choices[variable], variable] > -math.inf and _adopt(
            ancestors, variable, parent_sets[choices[variable]]
        ):
            if variable + 1 < variables:
                variable += 1
                continue
            scores[count] = 0.0
            for child in range(variables):
                dags[0, count] |= parent_sets[choices[child]] << BITS * child
                dags[1, count] |= ancestors[variables, child] << BITS * child
                scores[count] += log_weights[choices[child], child]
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

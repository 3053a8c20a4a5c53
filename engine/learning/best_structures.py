"""The k best DAGs, by branch and bound.

Variables are placed one at a time, each with parents among those already placed. The best possible completion
is known exactly from a sweep over subsets, so only branches that can reach the list are entered. A DAG is met
once, in its alphabetically first order: a variable that is passed over for a higher one must later take a
parent that was not yet placed.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.compiled import FloatArray, FloatMatrix, IntArray, IntMatrix, helper, kernel
from engine.control import Control
from engine.learning.families import Structure

STEPS_PER_CALL = 200_000
NEVER_PASSED_OVER = -1


class Bounds(NamedTuple):
    within: FloatMatrix  # at [U, v]: the best log weight of v with parents in U
    completion: FloatArray  # at U: the best total for the variables outside U, placed after it


class Candidates(NamedTuple):
    """Variable v's parent sets, best first, are at `start[v] : start[v + 1]`."""

    start: IntArray
    parents: IntArray
    log_weights: FloatArray


class Path(NamedTuple):
    """The search's stack, by number of variables placed."""

    placed: IntArray
    score: FloatArray
    variable: IntArray  # the one being tried
    slot: IntArray  # its candidate
    regret: FloatArray  # the least that passing over the lower variables will cost
    passed_at: IntMatrix  # by variable: what was placed when it was last passed over


class Leaders(NamedTuple):
    scores: FloatArray  # a DAG must beat the lowest; they start at the edge of the range searched
    parents: IntMatrix


def best_structures(
    parent_sets: IntArray, log_weights: FloatMatrix, top: int, control: Control
) -> list[Structure]:
    variables = log_weights.shape[1]
    control.report(0, "finding the best structures")
    bounds = Bounds(np.full((1 << variables, variables), -np.inf), np.zeros(1 << variables))
    bounds.within[parent_sets] = log_weights
    _fill_bounds(bounds)
    best = bounds.completion[0]
    worst = np.where(log_weights > -np.inf, log_weights, np.inf).min(axis=0).sum()
    tie = 1e-10 + 1e-14 * abs(best)
    shortfalls = np.where(log_weights > -np.inf, bounds.within[parent_sets], 0) - log_weights
    gap = 1.0 + tie
    while True:
        leaders = Leaders(np.full(top, best - gap), np.full((top, variables), -1))
        candidates, path, depth = (
            _candidates(parent_sets, log_weights, shortfalls <= gap),
            _new_path(variables),
            0,
        )
        while (depth := _search(bounds, candidates, path, depth, leaders, tie)) >= 0:
            control.check()
        found = np.flatnonzero(leaders.parents[:, 0] >= 0)
        if len(found) == top or best - gap < worst - 1:
            return [tuple(row) for row in leaders.parents[found].tolist()]
        gap *= 2


def _candidates(parent_sets: IntArray, log_weights: FloatMatrix, near_enough: np.ndarray) -> Candidates:
    """A family that falls short of one of its own subsets by more than the gap is in no DAG within the gap."""
    rows, variables = np.nonzero(near_enough)
    weights = log_weights[rows, variables]
    order = np.lexsort((-weights, variables))
    start = variables[order].searchsorted(np.arange(log_weights.shape[1] + 1))
    return Candidates(start, parent_sets[rows[order]], weights[order])


def _new_path(variables: int) -> Path:
    depths = variables + 1
    placed, variable, slot = np.zeros((3, depths), np.int64)
    score, regret = np.zeros((2, depths))
    return Path(placed, score, variable, slot - 1, regret, np.full((depths, variables), NEVER_PASSED_OVER))


@kernel
def _fill_bounds(bounds: Bounds) -> None:
    subsets, variables = bounds.within.shape
    for subset in range(subsets):
        row = bounds.within[subset]
        for member in range(variables):
            if subset >> member & 1:
                smaller = bounds.within[subset ^ 1 << member]
                for variable in range(variables):
                    row[variable] = max(row[variable], smaller[variable])
    for subset in range(subsets - 2, -1, -1):
        best = -math.inf
        for variable in range(variables):
            if not subset >> variable & 1:
                best = max(best, bounds.within[subset, variable] + bounds.completion[subset | 1 << variable])
        bounds.completion[subset] = best


@kernel
def _search(
    bounds: Bounds, candidates: Candidates, path: Path, depth: int, leaders: Leaders, tie: float
) -> int:
    """Go on for a while from `depth`. Returns the depth reached, which is −1 when the search is complete."""
    variables, weakest = bounds.within.shape[1], _weakest(leaders)
    for _ in range(STEPS_PER_CALL):
        if depth == variables:
            leaders.scores[weakest] = path.score[depth]
            for level in range(variables):
                leaders.parents[weakest, path.variable[level]] = candidates.parents[path.slot[level]]
            weakest = _weakest(leaders)
            depth -= 1
        elif _advance(bounds, candidates, path, depth, leaders.scores[weakest] + tie):
            _descend(candidates, path, depth)
            depth += 1
        else:
            depth -= 1
            if depth < 0:
                break
    return depth


@helper
def _weakest(leaders: Leaders) -> int:
    weakest = 0
    for index, score in enumerate(leaders.scores):
        if score < leaders.scores[weakest]:
            weakest = index
    return weakest


@helper
def _advance(bounds: Bounds, candidates: Candidates, path: Path, depth: int, bar: float) -> bool:
    """Move to the next family at this depth that could lead to a DAG above `bar`; false if there is none."""
    placed = path.placed[depth]
    for variable in range(path.variable[depth], bounds.within.shape[1]):
        if placed >> variable & 1:
            continue
        first, end = candidates.start[variable], candidates.start[variable + 1]
        needed = bar + path.regret[depth] - path.score[depth] - bounds.completion[placed | 1 << variable]
        passed_at = path.passed_at[depth, variable]
        if bounds.within[placed, variable] > needed:
            for slot in range(max(first, path.slot[depth] + 1), end):
                parents = candidates.parents[slot]
                if candidates.log_weights[slot] <= needed:
                    break
                if not parents & ~placed and (passed_at == NEVER_PASSED_OVER or parents & ~passed_at):
                    path.variable[depth], path.slot[depth] = variable, slot
                    return True
        while first < end and not candidates.parents[first] & ~placed:
            first += 1
        if first == end:
            return False
        path.regret[depth] += max(0.0, bounds.within[placed, variable] - candidates.log_weights[first])
    return False


@helper
def _descend(candidates: Candidates, path: Path, depth: int) -> None:
    placed, variable = path.placed[depth], path.variable[depth]
    path.placed[depth + 1] = placed | 1 << variable
    path.score[depth + 1] = path.score[depth] + candidates.log_weights[path.slot[depth]]
    path.variable[depth + 1], path.slot[depth + 1], path.regret[depth + 1] = 0, -1, 0.0
    for other in range(path.passed_at.shape[1]):
        path.passed_at[depth + 1, other] = placed if other < variable else path.passed_at[depth, other]

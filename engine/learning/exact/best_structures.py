"""The k best DAGs, by branch and bound.

Variables are placed one at a time, each with parents among those already placed. The best possible completion
is known exactly from a sweep over subsets, so only branches that can reach the list are entered. A DAG is met
once, in its alphabetically first order: a variable that is passed over for a higher one must later take a
parent that was not yet placed.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.compiled import FloatArray, IntArray, IntMatrix, helper, kernel
from engine.control import Control
from engine.learning.exact.orders import order_sums
from engine.learning.scoring.candidates import Candidates

STEPS_PER_CALL = 20_000
NEVER_PASSED_OVER = -1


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
    slots: IntMatrix


def best_structures(
    candidates: Candidates, top: int, control: Control, report: Callable[[float], None]
) -> tuple[IntMatrix, FloatArray]:
    """Best first: the candidate of each variable, and the log weight."""
    completion = order_sums(candidates, False, False, control, report)
    best, worst = completion[0], candidates.log_weights[candidates.start[1:] - 1].sum()
    tie = 1e-10 + 1e-14 * abs(best)
    gap = 1.0 + tie if top > 1 else 100 * tie
    while True:
        leaders = Leaders(np.full(top, best - gap), np.full((top, candidates.variables), -1))
        path, depth = _new_path(candidates.variables), 0
        while (depth := _search(completion, candidates, path, depth, leaders, tie)) >= 0:
            control.check()
        found = np.flatnonzero(leaders.slots[:, 0] >= 0)
        if len(found) == top or best - gap < worst - 1:
            found = found[np.argsort(-leaders.scores[found], kind="stable")]
            return leaders.slots[found], leaders.scores[found]
        gap *= 2


def _new_path(variables: int) -> Path:
    depths = variables + 1
    placed, variable, slot = np.zeros((3, depths), np.int64)
    score, regret = np.zeros((2, depths))
    return Path(placed, score, variable, slot - 1, regret, np.full((depths, variables), NEVER_PASSED_OVER))


@kernel
def _search(
    completion: FloatArray, candidates: Candidates, path: Path, depth: int, leaders: Leaders, tie: float
) -> int:
    """Go on for a while from `depth`. Returns the depth reached, which is −1 when the search is complete."""
    variables, weakest = len(path.placed) - 1, _weakest(leaders)
    for _ in range(STEPS_PER_CALL):
        if depth == variables:
            leaders.scores[weakest] = path.score[depth]
            for level in range(variables):
                leaders.slots[weakest, path.variable[level]] = path.slot[level]
            weakest = _weakest(leaders)
            depth -= 1
        elif _advance(completion, candidates, path, depth, leaders.scores[weakest] + tie):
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
def _advance(completion: FloatArray, candidates: Candidates, path: Path, depth: int, bar: float) -> bool:
    """Move to the next family at this depth that could lead to a DAG above `bar`; false if there is none."""
    placed = path.placed[depth]
    for variable in range(path.variable[depth], len(path.placed) - 1):
        if placed >> variable & 1:
            continue
        first, end = candidates.start[variable], candidates.start[variable + 1]
        needed = bar + path.regret[depth] - path.score[depth] - completion[placed | 1 << variable]
        passed_at = path.passed_at[depth, variable]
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
        path.regret[depth] -= candidates.log_weights[first]
    return False


@helper
def _descend(candidates: Candidates, path: Path, depth: int) -> None:
    placed, variable = path.placed[depth], path.variable[depth]
    path.placed[depth + 1] = placed | 1 << variable
    path.score[depth + 1] = path.score[depth] + candidates.log_weights[path.slot[depth]]
    path.variable[depth + 1], path.slot[depth + 1], path.regret[depth + 1] = 0, -1, 0.0
    for other in range(path.passed_at.shape[1]):
        path.passed_at[depth + 1, other] = placed if other < variable else path.passed_at[depth, other]

"""The families, each a variable with a set of parents, that a model allows; and their scores."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.compiled import BoolArray, FloatArray, FloatMatrix, IntArray
from engine.control import Control
from engine.learning.model import Model
from engine.learning.observations import Observations
from engine.learning.set_terms import set_terms

Structure = tuple[int, ...]  # each variable's parents, as a bit mask


class Families(NamedTuple):
    """Matrices have a row per parent set and a column per variable, with −inf where the family is not allowed."""

    parent_sets: IntArray  # bit masks, rising
    log_likelihood: FloatMatrix
    log_prior: FloatMatrix  # not normalised
    log_weights: FloatMatrix  # their sum less each variable's best, as small numbers keep more digits
    best_log_weights: FloatArray

    def total(self, values: FloatMatrix, structure: Structure) -> float:
        return math.fsum(values[self.parent_sets.searchsorted(structure), range(len(structure))])

    def log_weight(self, variable: int, parents: int) -> float:
        row = min(int(self.parent_sets.searchsorted(parents)), len(self.parent_sets) - 1)
        return float(self.log_weights[row, variable]) if self.parent_sets[row] == parents else -math.inf


class Posterior(NamedTuple):
    """What a method finds, given a log weight for each family."""

    log_total: float  # of the weights of all DAGs
    edges: FloatMatrix  # P(row → column)
    ancestors: FloatMatrix  # P(row is an ancestor of column)
    best: list[Structure]


class Subsets(NamedTuple):
    """Facts about every subset of the variables, indexed by its bit mask."""

    members: IntArray
    cells: FloatArray

    @classmethod
    def of(cls, sizes: Sequence[int]) -> "Subsets":
        members, cells = np.zeros(1, np.int64), np.ones(1)
        for size in sizes:
            members, cells = np.concatenate((members, members + 1)), np.concatenate((cells, cells * size))
        return cls(members, cells)

    def allowed(self, max_parents: int, max_cells: float) -> BoolArray:
        """Which subsets may be a variable with its parents. One parent is allowed at any size."""
        return (self.members <= max_parents + 1) & ((self.members <= 2) | (self.cells <= max_cells))


def members_of(mask: int) -> list[int]:
    return [member for member in range(mask.bit_length()) if mask >> member & 1]


def edges_of(structure: Structure) -> list[tuple[int, int]]:
    return sorted((parent, child) for child, mask in enumerate(structure) for parent in members_of(mask))


def score_families(
    observations: Observations, model: Model, subsets: Subsets, allowed: BoolArray, control: Control
) -> Families:
    """A variable with just its required parents is a family even if that is not `allowed`."""
    count, required = len(observations.domain), model.knowledge.required
    demanded = [mask | own for child, mask in required.items() for own in (0, 1 << child)]
    sets = np.union1d(np.flatnonzero(allowed), np.array(demanded, np.int64))
    parent_sets = sets[subsets.members[sets] < subsets.members[sets].max()]
    log_likelihood, log_prior = np.full((2, len(parent_sets), count), -np.inf)
    log_weights = np.log([float(model.family_weight(count, parents)) for parents in range(count)])
    row_of_set = np.empty(len(allowed), np.int64)
    row_of_set[sets] = np.arange(len(sets))

    for variables, own_rows in observations.by_regime():
        scorer = _Scorer(own_rows, model, sets, subsets.cells[sets], control)
        for variable in variables:
            must, must_not = (
                required.get(variable, 0),
                model.knowledge.forbidden.get(variable, 0) | 1 << variable,
            )
            valid = allowed[parent_sets | 1 << variable] | (parent_sets == must)
            valid &= parent_sets & (must | must_not) == must
            own_sets = parent_sets[valid]
            log_likelihood[valid, variable] = scorer.scores(
                variable, row_of_set[own_sets], row_of_set[own_sets | 1 << variable]
            )
            log_prior[valid, variable] = log_weights[subsets.members[own_sets]]
    for (parent, child), log_odds in model.knowledge.log_odds.items():
        log_prior[:, child] += log_odds * (parent_sets >> parent & 1)
    best = (log_likelihood + log_prior).max(axis=0)
    return Families(parent_sets, log_likelihood, log_prior, log_likelihood - best + log_prior, best)


class _Scorer:
    """log P(v's column | its parents P) is the term of P ∪ v, less the term of P with v's cells pooled.

    Under BDeu and BIC the pooled term is P's own, so one term per set serves every family.
    """

    def __init__(
        self, observations: Observations, model: Model, sets: IntArray, cells: FloatArray, control: Control
    ) -> None:
        self._sizes, self._cells = observations.domain.sizes, cells
        self._pooled_sizes = sorted(set(self._sizes)) if model.score == "k2" else []
        self._cost_per_parameter = math.log(max(observations.total, 1)) / 2 if model.score == "bic" else 0.0
        pseudo_counts = np.empty((len(sets), 1 + len(self._pooled_sizes)))
        pseudo_counts[:, 0] = 0.0 if model.score == "bic" else model.pseudo_count(cells)
        pseudo_counts[:, 1:] = self._pooled_sizes
        self._terms = set_terms(observations, sets, pseudo_counts, control)

    def scores(self, variable: int, parent_rows: IntArray, family_rows: IntArray) -> FloatArray:
        size = self._sizes[variable]
        pooled = self._terms[parent_rows, 1 + self._pooled_sizes.index(size) if self._pooled_sizes else 0]
        scores: FloatArray = self._terms[family_rows, 0] - pooled
        return scores - self._cost_per_parameter * (size - 1) * self._cells[parent_rows]

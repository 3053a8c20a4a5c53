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

    def best_log_weights(self) -> FloatArray:
        best: FloatArray = (self.log_likelihood + self.log_prior).max(axis=0)
        return best

    def total(self, values: FloatMatrix, structure: Structure) -> float:
        return math.fsum(values[self.parent_sets.searchsorted(structure), range(len(structure))])


class Posterior(NamedTuple):
    """What a method finds, given a log weight for each family."""

    log_total: float  # of the weights of all DAGs
    edges: FloatMatrix  # P(row → column)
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


def score_families(
    observations: Observations, model: Model, subsets: Subsets, allowed: BoolArray, control: Control
) -> Families:
    """log P(v's column | its parents P) is the term of P ∪ v, less the term of P with v's cells pooled."""
    sizes = observations.domain.sizes
    sets = np.flatnonzero(allowed)
    cells = subsets.cells[sets]
    # Under BDeu a row's pooled pseudo-count is that of P's own cells, so one term per set serves every family.
    pooled_sizes = sorted(set(sizes)) if model.score == "k2" else []
    pseudo_counts = np.empty((len(sets), 1 + len(pooled_sizes)))
    pseudo_counts[:, 0], pseudo_counts[:, 1:] = model.pseudo_count(cells), pooled_sizes
    terms = set_terms(observations, sets, pseudo_counts, control)

    row_of_set = np.full(len(allowed), -1)
    row_of_set[sets] = np.arange(len(sets))
    rows = np.flatnonzero(subsets.members[sets] < subsets.members[sets].max())
    parent_sets = sets[rows]
    log_weights = np.log([float(model.family_weight(len(sizes), k)) for k in range(len(sizes))])
    log_likelihood, log_prior = np.empty((2, len(rows), len(sizes)))
    for variable, size in enumerate(sizes):
        family_rows = row_of_set[parent_sets | 1 << variable]
        valid = (family_rows >= 0) & (family_rows != rows)
        pooled = terms[rows, 1 + pooled_sizes.index(size) if pooled_sizes else 0]
        log_likelihood[:, variable] = np.where(valid, terms[family_rows, 0] - pooled, -np.inf)
        log_prior[:, variable] = np.where(valid, log_weights[subsets.members[parent_sets]], -np.inf)
    return Families(parent_sets, log_likelihood, log_prior)

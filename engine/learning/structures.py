"""A structure is each variable's parents, as a bit mask of any length."""

from typing import NamedTuple

import numpy as np

from engine.compiled import FloatArray, FloatMatrix, IntMatrix
from engine.monte_carlo.stopping import SamplingReport

DRAWS = 2000  # kept with a posterior

Structure = tuple[int, ...]


class Draws(NamedTuple):
    """Many structures. They share most of their families, so each family is kept once."""

    parent_sets: list[list[int]]  # by variable: its distinct masks
    choices: IntMatrix  # by draw and variable: an index into those

    @classmethod
    def of(cls, masks: IntMatrix) -> "Draws":
        distinct = [np.unique(own, return_inverse=True) for own in masks.T]
        return cls(
            [sets.tolist() for sets, _ in distinct], np.column_stack([choices for _, choices in distinct])
        )


class Posterior(NamedTuple):
    """What a method finds."""

    edges: FloatMatrix  # P(row → column)
    ancestors: FloatMatrix  # P(row is an ancestor of column)
    parent_counts: FloatMatrix  # P(row has so many parents)
    best: list[Structure]
    draws: Draws
    log_total: float  # of the weights of all DAGs
    best_is_proved: bool = False  # that no other DAG beats one of `best`
    error_bound: float | None = None  # for what was skipped
    edge_errors: FloatMatrix | None = None  # these two come with sampling
    sampling: SamplingReport | None = None
    counts: list[FloatArray | None] | None = None  # with gaps: by draw, for its tables, if they were kept

    def weight_at(self, cap: int) -> float:
        """At least the probability that some variable has so many parents: their expected number, up to 1."""
        return float(self.parent_counts[:, cap].sum().clip(0, 1))


def members_of(mask: int) -> list[int]:
    members = []
    while mask:
        members.append((mask & -mask).bit_length() - 1)
        mask &= mask - 1
    return members


def edges_of(structure: Structure) -> list[tuple[int, int]]:
    return sorted((parent, child) for child, mask in enumerate(structure) for parent in members_of(mask))

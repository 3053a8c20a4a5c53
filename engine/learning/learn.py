"""The posterior over structures, or the best one alone, from observations to a result with names."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from engine import limits
from engine.compiled import FloatMatrix, IntArray
from engine.control import Control
from engine.errors import TooLarge
from engine.learning import enumeration, exact
from engine.learning.best_structures import best_structures
from engine.learning.caps import Settled, settle
from engine.learning.classes import classes_of
from engine.learning.families import Families, Posterior, Structure, edges_of
from engine.learning.model import Model
from engine.learning.observations import Observations

SETTLED = 1e-6  # the largest move of an edge's probability at which the cap on parents stops rising


class Method(NamedTuple):
    most_variables: int
    posterior: Callable[[IntArray, FloatMatrix, int, Control], Posterior]
    log_total: Callable[[IntArray, FloatMatrix, Control], float]


METHODS = {
    "enumeration": Method(limits.ENUMERATION_VARIABLES, enumeration.posterior, enumeration.log_total),
    "exact": Method(limits.EXACT_VARIABLES, exact.posterior, exact.log_total),
}


def choose_method(requested: str, variables: int) -> str:
    method = "exact" if requested == "auto" else requested
    if variables > METHODS[method].most_variables:
        other = ' or use "exact"' if variables <= limits.EXACT_VARIABLES else ""
        raise TooLarge(
            f'Learning by "{method}" takes at most {METHODS[method].most_variables} variables, and this has '
            f'{variables:,}. List fewer in "variables"{other}.'
        )
    return method


def learn(
    observations: Observations,
    model: Model,
    requested_method: str,
    top: int,
    min_probability: float,
    control: Control,
) -> dict[str, Any]:
    method = choose_method(requested_method, len(observations.domain))
    settled = settle(
        observations,
        model,
        lambda families: METHODS[method].posterior(families.parent_sets, families.log_weights, top, control),
        lambda one, other: bool(np.abs(one.edges - other.edges).max() < SETTLED),
        control,
    )
    families, posterior = settled.families, settled.found
    report = _Report(observations, settled, _log_normaliser(families, model, METHODS[method], control))

    def probability(log_weight: float) -> float:
        return min(1.0, math.exp(log_weight - posterior.log_total))

    ranked = sorted(
        ((families.total(families.log_weights, dag), dag) for dag in posterior.best), reverse=True
    )
    classes = classes_of([dag for _, dag in ranked], families, observations.regimes(), control)
    return report.common() | {
        "method": method,
        "exact": True,
        "log_evidence": math.fsum([posterior.log_total, *families.best_log_weights, -report.log_normaliser]),
        "edges": [edge | {"standard_error": 0.0} for edge in report.pairs(posterior.edges, min_probability)],
        "ancestors": report.pairs(posterior.ancestors, min_probability),
        "structures": [
            report.structure(dag) | {"probability": probability(weight)} for weight, dag in ranked
        ],
        "classes": [
            {
                "directed": report.edges(found.directed),
                "undirected": report.edges(found.undirected),
                "size": found.size,
                "probability": None if found.log_weight is None else probability(found.log_weight),
            }
            for found in sorted(
                classes, key=lambda found: -math.inf if found.log_weight is None else -found.log_weight
            )
        ],
    }


def search(observations: Observations, model: Model, control: Control) -> dict[str, Any]:
    method = METHODS[choose_method("exact", len(observations.domain))]

    def solve(families: Families) -> tuple[float, Structure]:
        (best,) = best_structures(families.parent_sets, families.log_weights, 1, control)
        return families.total(families.log_likelihood + families.log_prior, best), best

    settled = settle(observations, model, solve, lambda one, other: one[0] - other[0] < SETTLED, control)
    report = _Report(observations, settled, _log_normaliser(settled.families, model, method, control))
    return report.common() | report.structure(settled.found[1]) | {"optimal": True}


class _Report(NamedTuple):
    observations: Observations
    settled: Settled[Any]
    log_normaliser: float

    def common(self) -> dict[str, Any]:
        return {
            "variables": self.observations.domain.names,
            "rows_used": self.observations.total,
            "max_parents": self.settled.max_parents,
            "max_table_cells": self.settled.max_table_cells,
            "warnings": self.settled.warnings,
        }

    def edges(self, edges: Iterable[tuple[int, int]]) -> list[list[str]]:
        return list(map(self.observations.domain.names_of, edges))

    def structure(self, structure: Structure) -> dict[str, Any]:
        families = self.settled.families
        return {
            "edges": self.edges(edges_of(structure)),
            "log_score": families.total(families.log_likelihood, structure),
            "log_prior": families.total(families.log_prior, structure) - self.log_normaliser,
        }

    def pairs(self, probabilities: FloatMatrix, least: float) -> list[dict[str, Any]]:
        names = self.observations.domain.names
        return [
            {"from": names[first], "to": names[second], "probability": float(probability)}
            for (first, second), probability in sorted(
                np.ndenumerate(probabilities), key=lambda entry: -entry[1]
            )
            if first != second and probability >= least
        ]


def _log_normaliser(families: Families, model: Model, method: Method, control: Control) -> float:
    """By formula, if a family's prior depends only on its number of parents."""
    variables, cap = families.log_prior.shape[1], int(np.bitwise_count(families.parent_sets).max())
    within_cap = variables * sum(math.comb(variables - 1, parents) for parents in range(cap + 1))
    if not model.knowledge and np.isfinite(families.log_prior).sum() == within_cap:
        return model.log_normaliser(variables, cap)
    best = families.log_prior.max(axis=0)
    return method.log_total(families.parent_sets, families.log_prior - best, control) + math.fsum(best)

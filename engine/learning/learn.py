"""The posterior over structures, from observations to a result with names."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from engine import limits
from engine.compiled import FloatMatrix, IntArray
from engine.control import Control
from engine.errors import TooLarge, listed
from engine.learning import enumeration, exact
from engine.learning.families import Families, Posterior, Structure, Subsets, members_of, score_families
from engine.learning.model import Model
from engine.learning.observations import Observations

FIRST_CAP = 3
CHEAP_SCORING = 5e8  # sets times distinct rows: about a second
SETTLED = 1e-6  # the largest move of an edge's probability at which the cap stops rising


class Method(NamedTuple):
    most_variables: int
    posterior: Callable[[IntArray, FloatMatrix, int, Control], Posterior]
    log_total: Callable[[IntArray, FloatMatrix, Control], float]


METHODS = {
    "enumeration": Method(limits.ENUMERATION_VARIABLES, enumeration.posterior, enumeration.log_total),
    "exact": Method(limits.EXACT_VARIABLES, exact.posterior, exact.log_total),
}


class Learnt(NamedTuple):
    result: dict[str, Any]
    best_parents: list[list[int]]


class _Settled(NamedTuple):
    families: Families
    log_weights: FloatMatrix  # relative to each variable's best, as small numbers keep more digits
    posterior: Posterior
    unscored: bool  # whether larger families were allowed, but not tried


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
) -> Learnt:
    names = observations.domain.names
    method = choose_method(requested_method, len(names))
    max_cells = observations.total if model.max_parents is None else math.inf
    families, log_weights, posterior, unscored = _settled_posterior(
        observations, model, METHODS[method], max_cells, top, control
    )
    max_parents = int(np.bitwise_count(families.parent_sets).max())
    log_normaliser = _log_normaliser(families, model, METHODS[method], max_parents, control)

    def described(structure: Structure) -> dict[str, Any]:
        log_score = families.total(families.log_likelihood, structure)
        log_prior = families.total(families.log_prior, structure)
        edges = sorted((parent, child) for child, mask in enumerate(structure) for parent in members_of(mask))
        return {
            "edges": [[names[parent], names[child]] for parent, child in edges],
            "probability": min(1.0, math.exp(families.total(log_weights, structure) - posterior.log_total)),
            "log_score": log_score,
            "log_prior": log_prior - log_normaliser,
        }

    ranked = sorted(
        ((described(structure), structure) for structure in posterior.best),
        key=lambda pair: -(pair[0]["log_score"] + pair[0]["log_prior"]),
    )
    edges: list[dict[str, Any]] = [
        {"from": names[parent], "to": names[child], "probability": float(probability), "standard_error": 0.0}
        for (parent, child), probability in np.ndenumerate(posterior.edges)
        if parent != child and probability >= min_probability
    ]
    result = {
        "method": method,
        "exact": True,
        "variables": names,
        "rows_used": observations.total,
        "max_parents": max_parents if model.max_parents is None else model.max_parents,
        "max_table_cells": max_cells if model.max_parents is None else None,
        "log_evidence": math.fsum([posterior.log_total, *families.best_log_weights(), -log_normaliser]),
        "edges": sorted(edges, key=lambda edge: edge["probability"], reverse=True),
        "structures": [entry for entry, _ in ranked],
        "warnings": _warnings(observations, ranked[0][0]["log_score"], max_parents if unscored else None),
    }
    return Learnt(result, [members_of(mask) for mask in ranked[0][1]])


def _warnings(observations: Observations, log_score: float, stopped_at: int | None) -> list[str]:
    domain, warnings = observations.domain, []
    if stopped_at:
        warnings.append(
            f"Families of over {stopped_at} parents were not scored, as the last parent allowed changed nothing. "
            'An effect that needs more parents at once would be missed: set "max_parents" to look for one.'
        )
    if constant := [
        name for name, codes in zip(domain.names, observations.codes) if codes.min() == codes.max()
    ]:
        warnings.append(
            f"Only one value occurs in {listed(constant)}, so the probabilities of edges there say nothing of the data."
        )
    if (rounding := abs(log_score) * 1e-15) > SETTLED:
        warnings.append(
            f"With so many observations, rounding in the scores may move probabilities by {rounding:.0e}."
        )
    return warnings


def _settled_posterior(
    observations: Observations, model: Model, method: Method, max_cells: float, top: int, control: Control
) -> _Settled:
    """Without a cap on parents, start from the highest that is cheap, and raise it until it makes no difference."""
    subsets = Subsets.of(observations.domain.sizes)
    highest = cap = model.max_parents or 0
    if model.max_parents is None:
        sets_up_to = np.bincount(
            subsets.members[subsets.allowed(len(observations.domain), max_cells)]
        ).cumsum()
        highest = len(sets_up_to) - 2
        cap = max(FIRST_CAP, int(sets_up_to.searchsorted(CHEAP_SCORING / len(observations.counts))) - 2)
    previous = None
    while True:
        families = score_families(observations, model, subsets, subsets.allowed(cap, max_cells), control)
        log_weights = families.log_likelihood + families.log_prior - families.best_log_weights()
        posterior = method.posterior(families.parent_sets, log_weights, top, control)
        if cap >= highest or (previous and np.abs(posterior.edges - previous.edges).max() < SETTLED):
            return _Settled(families, log_weights, posterior, cap < highest)
        cap, previous = cap + 1, posterior


def _log_normaliser(
    families: Families, model: Model, method: Method, max_parents: int, control: Control
) -> float:
    variables = families.log_prior.shape[1]
    within_cap = variables * sum(math.comb(variables - 1, parents) for parents in range(max_parents + 1))
    if np.isfinite(families.log_prior).sum() == within_cap:
        return model.log_normaliser(variables, max_parents)
    return method.log_total(families.parent_sets, families.log_prior, control)

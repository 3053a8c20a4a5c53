"""A model as arrays, for compiled code: which families it allows, and what it makes of their terms."""

import math
from typing import NamedTuple

import numpy as np

from engine import limits
from engine.compiled import BoolMatrix, FloatArray, FloatMatrix, IntArray, helper
from engine.learning.model import Model
from engine.learning.structures import members_of
from engine.observations import Observations


class Rules(NamedTuple):
    sizes: FloatArray
    max_parents: int
    max_cells: float  # in the table of a variable with two or more parents
    size_priors: FloatArray  # the log prior weight of a family, by its number of parents
    edge_priors: FloatMatrix  # log odds at [child, parent]; −inf forbids the edge
    is_required: BoolMatrix  # at [child, parent]
    required: IntArray  # by child: how many parents are
    regimes: IntArray  # variables that experiments set in the same rows have the same number
    pseudo_count: float
    is_shared: bool
    pooled_pseudo_counts: FloatArray  # by child: for the term of its parents alone
    parameter_costs: FloatArray  # by child: BIC's penalty for each row of its table


def rules_of(observations: Observations, model: Model) -> Rules:
    count, sizes = len(observations.domain), np.array(observations.domain.sizes, np.float64)
    edge_priors, is_required = np.zeros((count, count)), np.zeros((count, count), np.bool_)
    for (parent, child), log_odds in model.knowledge.log_odds.items():
        edge_priors[child, parent] = log_odds
    for child, parents in model.knowledge.forbidden.items():
        edge_priors[child, members_of(parents)] = -math.inf
    for child, parents in model.knowledge.required.items():
        is_required[child, members_of(parents)] = True
    required = is_required.sum(axis=1)
    max_cells, max_parents = math.inf, model.max_parents
    if max_parents is None:
        max_cells = float(observations.total)
        fitting = int((np.cumprod(np.sort(sizes)[: limits.PARENTS + 1]) <= max_cells).sum())
        max_parents = max(1, fitting - 1, int(required.max()))
    max_parents = min(max_parents, count - 1, limits.PARENTS)
    leaders, regimes = np.unique(observations.regimes(), return_inverse=True)
    rows = np.array([observations.counts[~observations.was_set[leader]].sum() for leader in leaders])[regimes]
    pseudo_count = {"bdeu": float(model.ess), "k2": 1.0, "bic": 0.0}[model.score]
    return Rules(
        sizes,
        max_parents,
        max_cells,
        np.array([model.log_family_prior(count, parents) for parents in range(max_parents + 1)]),
        edge_priors,
        is_required,
        required,
        regimes,
        pseudo_count,
        model.score != "k2",
        sizes if model.score == "k2" else np.full(count, pseudo_count),
        np.log(np.maximum(rows * observations.unit, 1)) / 2 * (sizes - 1) * (model.score == "bic"),
    )


@helper
def shape_prior(rules: Rules, child: int, parents: int, rows: float, required: int) -> float:
    """The log prior of a family, short of its edges' own. It has so many parents, table rows and required parents."""
    is_too_large = parents > max(1, required) and rows * rules.sizes[child] > rules.max_cells
    if parents > rules.max_parents or required < rules.required[child] or is_too_large:
        return -math.inf
    return float(rules.size_priors[parents])


@helper
def tally(rules: Rules, child: int, members: IntArray, count: int) -> tuple[float, int, float]:
    """Of the first `count` members as parents: the table's rows, how many are required, and their log odds."""
    rows, required, log_odds = 1.0, 0, 0.0
    for index in range(count):
        parent = np.uint64(members[index])
        rows *= rules.sizes[parent]
        required += rules.is_required[child, parent]
        log_odds += rules.edge_priors[child, parent]
    return rows, required, log_odds

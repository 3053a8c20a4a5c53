"""The posterior over all DAGs in O(3ⁿ), by inclusion and exclusion over layers (Tian and He 2009).

With A_v(U) the total weight of v's parent sets within U, and t(U,T) = −∏_{v ∈ T} −A_v(U) for T outside U:

    H(U ∪ T) += H(U)·t(U,T), from H(∅) = 1       the weight of all DAGs on a set; Z = H(V)
    R(U) = Σ_T t(U,T)·R(U ∪ T), from R(V) = 1    the weight of all ways to complete them
    q_v(U) = H(U)/Z · Σ_{T ∋ v} t(U,T)·R(U ∪ T)  the probability that U is exactly v's non-descendants
    P(u → v) = Σ_{U ∋ u} q_v(U)·(1 − A_v(U∖u)/A_v(U))
    P(v is an ancestor of u) = Σ_{U ∌ u} q_v(U)

Weights span far more than a float can, so each is a mantissa times a power of two. The exponents of H and R are
fixed beforehand to those of their best single DAG. Mantissas then stay between 1 and the number of DAGs times 2ⁿ,
and the inner loops need no exp or log.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.compiled import (
    FloatArray,
    FloatMatrix,
    IndexArray,
    IntArray,
    IntMatrix,
    helper,
    kernel,
    reordering_helper,
)
from engine.control import Control
from engine.intrinsics import power_of_two
from engine.learning.best_structures import best_structures
from engine.learning.families import Posterior

TERMS_PER_CALL = 50_000_000
INNER_VARIABLES = 8  # T is split into its part among these, whose table stays in cache, and the rest
ZERO_EXPONENT = -(2**55)


class Sums(NamedTuple):
    """A_v(U) at [U, v]."""

    mantissas: FloatMatrix
    exponents: IntMatrix


class Totals(NamedTuple):
    """H or R, by subset."""

    mantissas: FloatArray
    exponents: IntArray


class Products(NamedTuple):
    """∏ −A_v(U) for every subset of some variables, and room for a sum beside each."""

    variables: IntArray
    sets: IndexArray
    mantissas: FloatArray
    exponents: IntArray
    sums: FloatArray

    @classmethod
    def room_for(cls, variables: int) -> "Products":
        size = 1 << max(variables, 0)
        arrays = np.empty(size, np.uint32), np.empty(size), np.empty(size, np.int64), np.empty(size)
        return cls(np.empty(size, np.int64), *arrays)


def posterior(parent_sets: IntArray, log_weights: FloatMatrix, top: int, control: Control) -> Posterior:
    variables = log_weights.shape[1]
    best = best_structures(parent_sets, log_weights, top, control)
    sums = _sums(parent_sets, log_weights, control)
    heads, rests = _unfilled_totals(sums)
    _sum_forwards(sums, heads, control, "summing forwards")
    edges = np.zeros((2 * variables, variables))
    inner, outer = _room(variables)
    for fraction, first, end in reversed(list(_stretches(variables))):
        control.report(1 - fraction, "summing backwards")
        _backwards(sums, heads, rests, first, end, inner, outer, edges)
    return Posterior(_log_of_last(heads), edges[:variables].T.clip(0, 1), edges[variables:].clip(0, 1), best)


def log_total(parent_sets: IntArray, log_weights: FloatMatrix, control: Control) -> float:
    sums = _sums(parent_sets, log_weights, control)
    heads, _ = _unfilled_totals(sums)
    _sum_forwards(sums, heads, control, "normalising the prior")
    return _log_of_last(heads)


def _sums(parent_sets: IntArray, log_weights: FloatMatrix, control: Control) -> Sums:
    variables = log_weights.shape[1]
    shape = (1 << variables, variables)
    sums = Sums(np.zeros(shape), np.full(shape, ZERO_EXPONENT))
    _place_weights(parent_sets, log_weights, sums)
    for variable in range(variables):
        control.report(variable / variables, "summing parent sets")
        _add_subsets_without(variable, sums.mantissas.reshape(-1), sums.exponents.reshape(-1), variables)
    return sums


def _unfilled_totals(sums: Sums) -> tuple[Totals, Totals]:
    heads, rests = (
        Totals(np.zeros(len(sums.mantissas)), np.zeros(len(sums.mantissas), np.int64)) for _ in range(2)
    )
    heads.mantissas[0] = rests.mantissas[-1] = 1
    _best_exponents(sums.exponents, heads.exponents, rests.exponents)
    return heads, rests


def _sum_forwards(sums: Sums, heads: Totals, control: Control, stage: str) -> None:
    inner, outer = _room(sums.mantissas.shape[1])
    for fraction, first, end in _stretches(sums.mantissas.shape[1]):
        control.report(fraction, stage)
        _forwards(sums, heads, first, end, inner, outer)


def _room(variables: int) -> tuple[Products, Products]:
    return Products.room_for(INNER_VARIABLES), Products.room_for(variables - INNER_VARIABLES)


def _stretches(variables: int) -> Iterator[tuple[float, int, int]]:
    """Ranges of the subsets short of V, of about equal work, each after the share of the work before it."""
    terms = np.cumsum(2.0 ** (variables - np.bitwise_count(np.arange((1 << variables) - 1))) + variables**2)
    cuts = np.unique(terms.searchsorted(np.arange(0, terms[-1], TERMS_PER_CALL))).tolist()
    for first, end in pairwise([*cuts, len(terms)]):
        yield terms[first] / terms[-1], first, end


def _log_of_last(heads: Totals) -> float:
    return float(math.log(heads.mantissas[-1]) + heads.exponents[-1] * math.log(2))


@kernel
def _place_weights(parent_sets: IntArray, log_weights: FloatMatrix, sums: Sums) -> None:
    for row, parents in enumerate(parent_sets):
        for variable, log_weight in enumerate(log_weights[row]):
            if log_weight > -math.inf:
                exponent = math.floor(log_weight / math.log(2))
                sums.mantissas[parents, variable] = math.exp(log_weight - exponent * math.log(2))
                sums.exponents[parents, variable] = exponent


@kernel
def _add_subsets_without(variable: int, mantissas: FloatArray, exponents: IntArray, width: int) -> None:
    """Add to each row whose set has `variable` the row of that set without it."""
    half = width << variable
    for start in range(0, len(mantissas), 2 * half):
        low_mantissas, high_mantissas = mantissas[start:], mantissas[start + half :]
        low_exponents, high_exponents = exponents[start:], exponents[start + half :]
        for cell in range(half):
            exponent = max(low_exponents[cell], high_exponents[cell])
            low = low_mantissas[cell] * power_of_two(low_exponents[cell] - exponent)
            high_mantissas[cell] = low + high_mantissas[cell] * power_of_two(high_exponents[cell] - exponent)
            high_exponents[cell] = exponent


@kernel
def _best_exponents(exponents: IntMatrix, heads: IntArray, rests: IntArray) -> None:
    everyone, variables = len(heads) - 1, exponents.shape[1]
    for subset in range(1, everyone + 1):
        placed = everyone ^ subset
        heads[subset] = rests[placed] = ZERO_EXPONENT
        for variable in range(variables):
            bit = 1 << variable
            if subset & bit:
                heads[subset] = max(heads[subset], heads[subset ^ bit] + exponents[subset ^ bit, variable])
                rests[placed] = max(rests[placed], rests[placed | bit] + exponents[placed, variable])


@helper
def _tabulate(sums: Sums, subset: int, inner: Products, outer: Products) -> tuple[int, int]:
    """Share out the variables outside `subset`, and fill in both tables. Returns how many each got."""
    inner.sets[0], inner.mantissas[0], inner.exponents[0] = 0, 1.0, 0
    outer.sets[0], outer.mantissas[0], outer.exponents[0] = subset, -1.0, 0
    count = 0
    for variable in range(sums.mantissas.shape[1]):
        if not subset >> variable & 1:
            mantissa, exponent = sums.mantissas[subset, variable], sums.exponents[subset, variable]
            if count < INNER_VARIABLES:
                _double(inner, count, variable, -mantissa, exponent)
            else:
                _double(outer, count - INNER_VARIABLES, variable, -mantissa, exponent)
            count += 1
    return min(count, INNER_VARIABLES), max(count - INNER_VARIABLES, 0)


@helper
def _double(table: Products, count: int, variable: int, mantissa: float, exponent: int) -> None:
    table.variables[count], size = variable, 1 << count
    sets, mantissas, exponents = table.sets[size:], table.mantissas[size:], table.exponents[size:]
    for index in range(size):
        sets[index] = table.sets[index] | 1 << variable
        mantissas[index] = table.mantissas[index] * mantissa
        exponents[index] = table.exponents[index] + exponent


@kernel
def _forwards(sums: Sums, heads: Totals, first: int, end: int, inner: Products, outer: Products) -> None:
    for subset in range(first, end):
        inner_count, outer_count = _tabulate(sums, subset, inner, outer)
        own = heads.mantissas[subset]
        for high in range(1 << outer_count):
            mantissa, exponent = own * outer.mantissas[high], heads.exponents[subset] + outer.exponents[high]
            mantissas, exponents = heads.mantissas[outer.sets[high] :], heads.exponents[outer.sets[high] :]
            for low in range(1 << inner_count):
                step = inner.sets[low]
                scale = power_of_two(exponent + inner.exponents[low] - exponents[step])
                mantissas[step] += mantissa * inner.mantissas[low] * scale
        heads.mantissas[subset] = own  # the empty T is no term


@kernel
def _backwards(
    sums: Sums,
    heads: Totals,
    rests: Totals,
    first: int,
    end: int,
    inner: Products,
    outer: Products,
    edges: FloatMatrix,
) -> None:
    """`edges` gets P(u → v) at [v, u]; and below that, P(v is an ancestor of u) at [n + v, u]."""
    for subset in range(end - 1, first - 1, -1):
        inner_count, outer_count = _tabulate(sums, subset, inner, outer)
        for low in range(1 << inner_count):
            inner.sums[low] = 0.0
        for high in range(1 << outer_count):  # R(U) is still zero, so the empty T adds nothing
            exponent = outer.exponents[high] - rests.exponents[subset]
            outer.sums[high] = _add_terms(
                rests, outer.sets[high], outer.mantissas[high], exponent, inner, 1 << inner_count
            )
        exponent = heads.exponents[subset] + rests.exponents[subset] - heads.exponents[-1]
        share = heads.mantissas[subset] / heads.mantissas[-1] * power_of_two(exponent)
        _credit_edges(sums, subset, share, outer, outer_count, edges)
        rests.mantissas[subset] = _credit_edges(sums, subset, share, inner, inner_count, edges)


@reordering_helper
def _add_terms(rests: Totals, base: int, mantissa: float, exponent: int, inner: Products, size: int) -> float:
    mantissas, exponents = rests.mantissas[base:], rests.exponents[base:]
    total = 0.0
    for low in range(size):
        step = inner.sets[low]
        term = mantissa * inner.mantissas[low] * mantissas[step]
        term *= power_of_two(exponent + inner.exponents[low] + exponents[step])
        inner.sums[low] += term
        total += term
    return total


@reordering_helper
def _credit_edges(
    sums: Sums, subset: int, share: float, table: Products, count: int, edges: FloatMatrix
) -> float:
    """Fold the table's sums in half for each of its variables, which yields q_v(U). Returns their total."""
    for index in range(count - 1, -1, -1):
        child, upper, with_child = table.variables[index], table.sums[1 << index :], 0.0
        for low in range(1 << index):
            with_child += upper[low]
            table.sums[low] += upper[low]
        probability = share * with_child
        if abs(probability) < 1e-30:
            continue
        for other in range(edges.shape[1]):
            if not subset >> other & 1:
                edges[edges.shape[1] + child, other] += probability * (other != child)
            else:
                smaller = subset ^ 1 << other
                without = sums.mantissas[smaller, child] / sums.mantissas[subset, child]
                without *= power_of_two(sums.exponents[smaller, child] - sums.exponents[subset, child])
                edges[child, other] += probability * (1 - without)
    return float(table.sums[0])

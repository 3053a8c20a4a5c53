"""Posteriors over structures by brute force, from the textbook formulas."""

import functools
import math
from collections import Counter
from itertools import combinations, product

import networkx as nx
import numpy as np

from engine.control import Control
from engine.formats.tables import read_dataset
from engine.learning.knowledge import resolve_knowledge
from engine.learning.learn import Wishes, learn
from engine.learning.model import Model
from engine.observations import observations_of


def csv_of(rows, names=None):
    names = names or [f"V{index}" for index in range(len(rows[0]))]
    return "\n".join(",".join(map(str, row)) for row in [names, *rows]).encode()


def problem(content, count_column=None, intervention_column=None, knowledge=None, gaps="state", **model):
    dataset, _ = read_dataset(content, count_column, intervention_column)
    observations = observations_of(dataset, range(len(dataset.domain)), gaps)
    return observations, Model(**model, knowledge=resolve_knowledge(dataset.domain, **knowledge or {}))


def learnt(content, method="auto", top=25, control=None, tolerance=0.01, seed=0, **options):
    return learn(
        *problem(content, **options), Wishes(method, top, 0, tolerance, seed), control or Control()
    ).result


def drawn_edges(draws):
    masks = np.array([np.array(sets)[choices] for sets, choices in zip(draws.parent_sets, draws.choices.T)])
    return np.array([(masks >> parent & 1).mean(axis=1) for parent in range(len(masks))])


def edge_probabilities(result):
    return {(edge["from"], edge["to"]): edge["probability"] for edge in result["edges"]}


@functools.cache
def all_dags(count):
    dags = []
    for choices in product(range(3), repeat=math.comb(count, 2)):
        edges = [
            pair[:: 3 - 2 * choice] for pair, choice in zip(combinations(range(count), 2), choices) if choice
        ]
        if nx.is_directed_acyclic_graph(nx.DiGraph(edges)):
            dags.append(frozenset(edges))
    return dags


def family_score(rows, sizes, child, parents, score, ess):
    by_cell = Counter(tuple(values[member] for member in (child, *parents)) for values in rows)
    by_row = Counter(tuple(values[parent] for parent in parents) for values in rows)
    table_rows = math.prod(sizes[parent] for parent in parents)
    if score == "bic":
        fit = sum(n * math.log(n / by_row[cell[1:]]) for cell, n in by_cell.items())
        return fit - math.log(len(rows) or 1) / 2 * table_rows * (sizes[child] - 1)
    cell = 1 if score == "k2" else ess / table_rows / sizes[child]
    row = cell * sizes[child]
    return sum(math.lgamma(n + cell) - math.lgamma(cell) for n in by_cell.values()) - sum(
        math.lgamma(n + row) - math.lgamma(row) for n in by_row.values()
    )


def brute_force(
    rows, score="bdeu", ess=1.0, prior="fair", max_parents=None, required=(), odds=None, was_set=None
):
    """(log score, log normalised prior) of every DAG that the model allows. Odds of zero forbid an edge."""
    count, sizes = len(rows[0]), [len(set(column)) for column in zip(*rows)]

    @functools.cache
    def scored(child, parents):
        own = [row for index, row in enumerate(rows) if not was_set or child not in was_set[index]]
        return family_score(own, sizes, child, parents, score, ess)

    def allowed(child, parents):
        if max_parents is not None:
            return len(parents) <= max_parents
        small = len(parents) < 2 or math.prod(sizes[member] for member in (child, *parents)) <= len(rows)
        return small or all((parent, child) in required for parent in parents)

    dags = {}
    for dag in all_dags(count):
        families = [(child, tuple(sorted(u for u, v in dag if v == child))) for child in range(count)]
        weight = math.prod((odds or {}).get(edge, 1) for edge in dag)
        if prior == "fair":
            weight /= math.prod(math.comb(count - 1, len(parents)) for _, parents in families)
        if weight and dag.issuperset(required) and all(allowed(*family) for family in families):
            dags[dag] = sum(scored(*family) for family in families), weight
    total = sum(weight for _, weight in dags.values())
    return {dag: (log_score, math.log(weight / total)) for dag, (log_score, weight) in dags.items()}


def skeleton_and_colliders(dag):
    skeleton = frozenset(map(frozenset, dag))
    colliders = {(a, c, b) for a, c in dag for b, d in dag if c == d and a < b and {a, b} not in skeleton}
    return skeleton, frozenset(colliders)


def dependent_rows(random, columns, rows):
    sizes = random.choice([1, 2, 2, 3, 4], columns)
    data = random.integers(0, 12, (rows, columns))
    for column in range(1, columns):
        copied = random.random(rows) < random.random()
        data[copied, column] = data[copied, random.integers(column)]
    return (data % sizes).tolist()

"""Posteriors over structures by brute force, from the textbook formulas."""

import functools
import math
from collections import Counter
from itertools import combinations, product

import networkx as nx

from engine.control import Control
from engine.formats.tables import read_dataset
from engine.learning.learn import learn
from engine.learning.model import Model
from engine.learning.observations import observations_of


def csv_of(rows, names=None):
    names = names or [f"V{index}" for index in range(len(rows[0]))]
    return "\n".join(",".join(map(str, row)) for row in [names, *rows]).encode()


def learnt(content, method="auto", top=25, count_column=None, control=None, **model):
    dataset, _ = read_dataset(content, count_column)
    observations = observations_of(dataset, range(len(dataset.domain)), gaps_are_states=True)
    return learn(observations, Model(**model), method, top, 0, control or Control()).result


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


def family_score(rows, child, parents, score, ess):
    sizes = [len(set(column)) for column in zip(*rows)]
    cell = 1 if score == "k2" else ess / math.prod(sizes[member] for member in (child, *parents))
    row = cell * sizes[child]
    by_cell = Counter(tuple(values[member] for member in (child, *parents)) for values in rows)
    by_row = Counter(tuple(values[parent] for parent in parents) for values in rows)
    return sum(math.lgamma(n + cell) - math.lgamma(cell) for n in by_cell.values()) - sum(
        math.lgamma(n + row) - math.lgamma(row) for n in by_row.values()
    )


def brute_force(rows, score="bdeu", ess=1.0, prior="fair", max_parents=None):
    """(log score, log normalised prior) of every DAG that the model allows."""
    count, sizes = len(rows[0]), [len(set(column)) for column in zip(*rows)]
    scored = functools.cache(lambda child, parents: family_score(rows, child, parents, score, ess))
    dags = {}
    for dag in all_dags(count):
        families = [(child, tuple(sorted(u for u, v in dag if v == child))) for child in range(count)]
        if all(
            len(parents) <= max_parents
            if max_parents is not None
            else len(parents) < 2 or math.prod(sizes[member] for member in (child, *parents)) <= len(rows)
            for child, parents in families
        ):
            weight = math.prod(1 / math.comb(count - 1, len(parents)) for _, parents in families)
            dags[dag] = sum(scored(*family) for family in families), weight if prior == "fair" else 1
    total = sum(weight for _, weight in dags.values())
    return {dag: (log_score, math.log(weight / total)) for dag, (log_score, weight) in dags.items()}

"""Small networks, and answers about them by brute force in plain Python."""

import json
import math
from itertools import product

import numpy as np

from engine.control import Control
from engine.formats import network_json
from engine.formats.network_file import NetworkFile
from engine.formats.networks import read_network
from engine.inference import query
from engine.monte_carlo.stopping import Sampling


def binary_document(**families):
    """Each family is (parents, P(state "1") for each of their combinations)."""
    return {
        "variables": [
            {
                "name": name,
                "states": ["0", "1"],
                "parents": list(parents),
                "table": [[1 - p, p] for p in ones],
            }
            for name, (parents, ones) in families.items()
        ]
    }


def from_document(document):
    return read_network(json.dumps(document).encode()).network


def document_of(network):
    return json.loads(network_json.write(NetworkFile("copy", network)))


def binary(**families):
    return from_document(binary_document(**families))


def confounded():
    return binary(Z=("", [0.4]), X=("Z", [0.2, 0.7]), Y=("ZX", [0.1, 0.5, 0.4, 0.9]), W=("Y", [0.1, 0.8]))


def or_gate():
    return binary(A=("", [0.3]), B=("", [0.2]), C=("AB", [0, 1, 1, 1]), D=("C", [0.1, 0.9]))


def torn_root(children):
    """Half of the children pull the root one way and half the other, when all are seen as 1."""
    pulls = {
        f"C{i}": (["Root"], [0.001, 0.002] if i < children // 2 else [0.002, 0.001]) for i in range(children)
    }
    return binary(Root=("", [0.5]), **pulls), dict.fromkeys(pulls, "1")


def grid_document(side, states, seed=0):
    """Each variable depends on its neighbours above and to the left, so the treewidth is `side`."""
    random = np.random.default_rng(seed)
    variables = []
    for row, column in product(range(side), repeat=2):
        parents = [f"V{r}_{c}" for r, c in ((row - 1, column), (row, column - 1)) if min(r, c) >= 0]
        table = random.dirichlet(np.full(states, 2.0), states ** len(parents)).tolist()
        names = [str(state) for state in range(states)]
        variables.append({"name": f"V{row}_{column}", "states": names, "parents": parents, "table": table})
    return {"variables": variables}


def random_network(random, most_variables=7, zeros=0.2):
    """With zeros in its tables, one-state and isolated variables, and parents listed after their children."""
    count = random.integers(1, most_variables + 1)
    sizes = random.choice([1, 2, 2, 2, 3, 3, 4], count)
    variables = []
    for index in range(count):
        parents = random.permutation(index)[: random.integers(0, 4)]
        table = random.dirichlet(np.ones(sizes[index]), sizes[parents].prod())
        table[(random.random(table.shape) < zeros) & (table < table.max(axis=1, keepdims=True))] = 0
        variables.append(
            {
                "name": f"V{index}",
                "states": [f"s{state}" for state in range(sizes[index])],
                "parents": [f"V{parent}" for parent in parents],
                "table": (table / table.sum(axis=1, keepdims=True)).tolist(),
            }
        )
    return from_document({"variables": [variables[index] for index in random.permutation(count)]})


def random_findings(random, network, share=0.3):
    """Evidence in all three forms, and interventions."""
    evidence, do = {}, {}
    for name, states in zip(network.domain.names, network.domain.states):
        if random.random() < share:
            some = random.permutation(states)[: random.integers(1, len(states) + 1)].tolist()
            weights = dict(zip(states, (3 * random.random(len(states))).tolist()))
            evidence[name] = [some[0], some[0], some, weights][random.integers(4)]
        if random.random() < share / 3:
            do[name] = str(random.choice(states))
    return evidence, do


def random_names(random, network, least=1, most=3):
    return random.permutation(network.domain.names)[: random.integers(least, most + 1)].tolist()


def worlds(network, evidence=None, do=None):
    """Every assignment of states by name, with its probability times the weight of the evidence."""
    domain, do = network.domain, do or {}
    for indices in product(*map(range, domain.sizes)):
        world = {name: states[at] for name, states, at in zip(domain.names, domain.states, indices)}
        weight = 1.0
        for variable, name in enumerate(domain.names):
            row = 0
            for parent in network.parents[variable]:
                row = row * domain.sizes[parent] + indices[parent]
            weight *= (
                world[name] == do[name] if name in do else network.tables[variable][row, indices[variable]]
            )
        for name, finding in (evidence or {}).items():
            if isinstance(finding, dict):
                weight *= finding[world[name]]
            else:
                weight *= world[name] in (finding if isinstance(finding, list) else [finding])
        yield world, weight


def joint_weights(network, targets, evidence=None, do=None):
    """P(targets, evidence), by tuple of states."""
    weights = {}
    for world, weight in worlds(network, evidence, do):
        weights.setdefault(tuple(world[target] for target in targets), []).append(weight)
    return {states: math.fsum(terms) for states, terms in weights.items()}


def ask(network, method="auto", evidence=None, targets=None, do=None, joint=False, control=None, **sampling):
    posed = query.pose(network.domain, evidence or {}, targets, do, joint, Sampling(**sampling))
    query.check_size(network.domain, posed, method)
    return query.answer(network, posed, method, control or Control())

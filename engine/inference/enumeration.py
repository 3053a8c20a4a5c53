"""Exact inference by summing the joint table. It is slow, and plain enough to check the other methods by."""

import math

import numpy as np

from engine import limits
from engine.control import Control
from engine.domain import Domain
from engine.errors import ImpossibleEvidence, TooLarge, magnitude
from engine.inference.values import Answer, Query
from engine.network import Network


def check_size(domain: Domain, query: Query) -> None:
    cells = domain.cells(np.flatnonzero(query.evidence.observed < 0).tolist())
    if cells > limits.ENUMERATION_CELLS:
        raise TooLarge(
            f"Enumeration would sum a joint table of {magnitude(cells)} cells; the limit is "
            f'{magnitude(limits.ENUMERATION_CELLS)}. Use "junction_tree", which is exact too.'
        )


def infer(network: Network, query: Query, control: Control) -> Answer:
    domain, evidence = network.domain, query.evidence
    check_size(domain, query)
    fixed = {v: max(seen, 0) for v, seen in enumerate(evidence.observed) if seen >= 0 or domain.sizes[v] == 1}
    free = [variable for variable in range(len(domain)) if variable not in fixed]

    logs = np.zeros([domain.sizes[variable] for variable in free])
    for variable, parents in enumerate(network.parents):
        control.report(variable / len(domain), "enumerating")
        with np.errstate(divide="ignore"):
            factor = np.log(network.factor(variable)) + np.log(evidence.likelihood(domain, variable))
        family = [*parents, variable]
        factor = factor[tuple(fixed.get(member, slice(None)) for member in family)]
        factor = factor.transpose(np.argsort([member for member in family if member not in fixed]))
        logs += factor.reshape([domain.sizes[member] if member in family else 1 for member in free])
    largest = logs.max()
    if largest == -np.inf:
        raise ImpossibleEvidence
    joint = np.exp(logs - largest)
    total = joint.sum()

    def table(variables: list[int]) -> np.ndarray:
        axes = [free.index(variable) for variable in variables if variable not in fixed]
        return domain.with_fixed(variables, fixed, np.einsum(joint, range(len(free)), axes) / total)

    probabilities = np.zeros(domain.state_start[-1])
    for target in query.targets:
        control.check()
        probabilities[domain.span(target)] = table([target])
    if query.joint:
        probabilities = np.concatenate((probabilities, table(list(query.targets))))
    return Answer(probabilities, largest + math.log(total) + evidence.log_scale)

"""What is known about a case: states that were seen, sets of possible states, and likelihoods."""

import functools
import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from engine.compiled import FloatArray, IntArray, helper
from engine.domain import Domain
from engine.errors import InvalidInput, listed, quoted

UNOBSERVED = -1
WEIGHTED = -2

_NO_WEIGHTS = np.empty(0)


class Evidence(NamedTuple):
    observed: IntArray  # for each variable: its state, UNOBSERVED or WEIGHTED
    weights: FloatArray  # for each state, read only where the variable is WEIGHTED; the largest of those is 1
    log_scale: float  # the log of what the weights were divided by to make it so

    def keeping(self, variables: Iterable[int]) -> "Evidence":
        kept = list(variables)
        observed = np.full_like(self.observed, UNOBSERVED)
        observed[kept] = self.observed[kept]
        return self._replace(observed=observed)

    def seeing(self, states: Mapping[int, int]) -> "Evidence":
        observed = self.observed.copy()
        observed[list(states)] = list(states.values())
        return self._replace(observed=observed)

    def likelihood(self, domain: Domain, variable: int) -> FloatArray:
        """The weight of each state of `variable`."""
        seen, size = self.observed[variable], domain.sizes[variable]
        if seen == WEIGHTED:
            return self.weights[domain.span(variable)]
        return np.ones(size) if seen == UNOBSERVED else np.eye(1, size, seen)[0]


@helper
def state_weight(evidence: Evidence, variable: int, state_start: int, state: int) -> float:
    seen = evidence.observed[variable]
    if seen == WEIGHTED:
        return float(evidence.weights[state_start + state])
    return 1.0 if seen < 0 or seen == state else 0.0


@functools.lru_cache(maxsize=64)
def _nothing_observed(variables: int) -> IntArray:
    return np.full(variables, UNOBSERVED)


def resolve_evidence(domain: Domain, findings: Mapping[str, Any]) -> Evidence:
    """A finding is a state, a list of possible states, or a weight for each state."""
    observed = _nothing_observed(len(domain.names)).copy()
    weights, log_scale = _NO_WEIGHTS, 0.0
    for name, finding in findings.items():
        variable = domain.variable(name)
        if type(finding) is str:
            observed[variable] = domain.state(variable, finding)
            continue
        likelihood = _likelihood(domain, variable, finding if isinstance(finding, list | dict) else [finding])
        log_scale += math.log(likelihood.max())
        if np.count_nonzero(likelihood) == 1:
            observed[variable] = likelihood.argmax()
            continue
        if weights is _NO_WEIGHTS:
            weights = np.ones(domain.state_start[-1])
        observed[variable] = WEIGHTED
        weights[domain.span(variable)] = likelihood / likelihood.max()
    return Evidence(observed, weights, log_scale)


def _likelihood(domain: Domain, variable: int, finding: list[Any] | dict[str, Any]) -> FloatArray:
    subject = f"The evidence on {quoted(domain.names[variable])}"
    states = [domain.state(variable, state) for state in finding]
    likelihood = np.zeros(domain.sizes[variable])
    if isinstance(finding, list):
        likelihood[states] = 1
    else:
        if unweighed := [state for state in domain.states[variable] if state not in finding]:
            raise InvalidInput(
                f"{subject} gives no weight for {listed(unweighed)}. Weigh every state; 0 rules one out."
            )
        for state, weight in zip(states, finding.values()):
            if type(weight) not in (int, float) or not (weight == 0 or 1e-150 <= weight <= 1e150):
                raise InvalidInput(f"{subject} must weigh each state by 0 or a number from 1e-150 to 1e150.")
            likelihood[state] = weight
    if not likelihood.any():
        raise InvalidInput(f"{subject} rules out every state. Allow at least one.")
    return likelihood

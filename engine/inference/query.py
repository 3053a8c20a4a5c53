"""A question about probabilities, from names to names."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from engine import limits
from engine.control import Control
from engine.domain import Domain, state_name
from engine.errors import ImpossibleEvidence, TooLarge, magnitude
from engine.inference import enumeration, gibbs, importance, junction_tree, likelihood_weighting, rejection
from engine.inference.conflicts import explained
from engine.inference.evidence import UNOBSERVED, resolve_evidence
from engine.inference.naming import in_names
from engine.inference.values import Answer, Query
from engine.monte_carlo.stopping import Sampling
from engine.network import Network

Method = Callable[[Network, Query, Control], Answer]

EXACT_METHODS: dict[str, Method] = {"enumeration": enumeration.infer, "junction_tree": junction_tree.infer}
METHODS: dict[str, Method] = {
    **EXACT_METHODS,
    "rejection": rejection.infer,
    "likelihood_weighting": likelihood_weighting.infer,
    "importance": importance.infer,
    "gibbs": gibbs.infer,
}


def pose(
    domain: Domain,
    findings: Mapping[str, Any],
    targets: Sequence[str] | None = None,
    do: Mapping[str, Any] | None = None,
    joint: bool = False,
    sampling: Sampling = Sampling(),  # noqa: B008  (immutable)
) -> Query:
    evidence = resolve_evidence(domain, findings)
    interventions = {}
    if do:
        for name, state in do.items():
            variable = domain.variable(name)
            interventions[variable] = domain.state(variable, state_name(state))
        # A variable that was set is sure to be seen in that state, and methods make use of what is seen.
        evidence = evidence.seeing(
            {v: s for v, s in interventions.items() if evidence.observed[v] == UNOBSERVED}
        )
    if targets is None:
        return Query((evidence.observed < 0).nonzero()[0].tolist(), evidence, joint, sampling, interventions)
    return Query(domain.variables(targets), evidence, joint, sampling, interventions)


def check_size(domain: Domain, query: Query, method: str) -> None:
    """Refuse what the names and states alone show to be too large."""
    if query.joint:
        check_joint_size(domain, query.targets, sampled=method != "auto" and method not in EXACT_METHODS)
    if method == "enumeration":
        enumeration.check_size(domain, query)


def check_joint_size(domain: Domain, variables: Sequence[int], sampled: bool = False) -> None:
    cells = math.prod(domain.sizes[variable] for variable in variables)
    limit = limits.SAMPLED_JOINT_CELLS if sampled else limits.JOINT_CELLS
    if cells > limit:
        raise TooLarge(
            f"The joint table of these {len(variables):,} variables has {magnitude(cells)} cells; the limit "
            f"{'for sampling ' if sampled else ''}is {magnitude(limit)}. Ask for fewer targets, or for marginals."
        )


def answer(network: Network, query: Query, method: str, control: Control) -> dict[str, Any]:
    if query.interventions:
        network = network.intervened(query.interventions)
    if method == "auto":
        method = "junction_tree"
    try:
        found = METHODS[method](network, query, control)
    except ImpossibleEvidence:
        raise explained(network, query.evidence, control) from None
    result = {
        "method": method,
        "exact": found.report is None,
        **in_names(network.domain, query, found),
        "warnings": [],
    }
    if found.report:
        result |= {"seed": query.sampling.seed, **found.report._asdict()}
    return result

"""Answers with names in place of integers."""

from itertools import product
from typing import Any

from engine.compiled import FloatArray
from engine.domain import Domain
from engine.inference.values import Answer, Query


def in_names(domain: Domain, query: Query, answer: Answer) -> dict[str, Any]:
    result: dict[str, Any] = {
        "marginals": by_state(domain, query, answer.probabilities),
        "log_evidence_probability": answer.log_evidence,
    }
    if answer.errors is not None:
        result["standard_errors"] = by_state(domain, query, answer.errors)
    if query.joint:
        result["joint"] = _joint(domain, query, answer)
    return result


def by_state(domain: Domain, query: Query, values: FloatArray) -> dict[str, dict[str, float]]:
    """Plain loops, which take a third of the time of `dict(zip(…))`: on small networks this is the main cost."""
    table: dict[str, dict[str, float]] = {}
    numbers, labels = values.tolist(), domain.labels
    for target in query.targets:
        name, states = labels[target]
        table[name] = row = {}
        for state, place in states:
            row[state] = numbers[place]
    return table


def _joint(domain: Domain, query: Query, answer: Answer) -> dict[str, Any]:
    start = domain.state_start[-1]
    combinations = product(*(domain.states[target] for target in query.targets))
    rows = [
        {"states": states, "probability": probability}
        for states, probability in zip(combinations, answer.probabilities[start:].tolist())
    ]
    if answer.errors is not None:
        for row, error in zip(rows, answer.errors[start:].tolist()):
            row["standard_error"] = error
    return {"variables": domain.names_of(query.targets), "rows": rows}

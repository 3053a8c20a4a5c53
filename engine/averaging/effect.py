"""What setting one variable does to another."""

from typing import Any

import numpy as np

from engine.averaging.models import Models
from engine.averaging.scenarios import answer_scenarios
from engine.compiled import FloatArray, IntArray, IntMatrix, kernel
from engine.control import Control
from engine.domain import Domain
from engine.errors import InvalidInput, quoted
from engine.inference import query
from engine.inference.values import Query
from engine.layout import Layout
from engine.monte_carlo.stopping import Sampling
from engine.network import Network

NOTABLE = 0.05


class Question:
    def __init__(self, domain: Domain, cause: str, outcome: str, baseline: Any, seed: int) -> None:
        if cause == outcome:
            raise InvalidInput(f"{quoted(cause)} is both the cause and the outcome. Name two variables.")
        self.cause, self.outcome = domain.variables([cause, outcome])
        self._causes, self._outcomes = domain.states[self.cause], domain.states[self.outcome]
        self.baseline = 0 if baseline is None else domain.state(self.cause, baseline)
        self.queries: list[Query] = [
            query.pose(domain, {}, [outcome], {cause: state}, sampling=Sampling(seed))
            for state in self._causes
        ]
        self.names = {"cause": cause, "outcome": outcome, "baseline": self._causes[self.baseline]}

    def differences(self, values: FloatArray) -> FloatArray:
        """From the baseline, along a last axis that runs over the states of the cause and then of the outcome."""
        table = values.reshape(*values.shape[:-1], len(self._causes), -1)
        return (table - table[..., [self.baseline], :]).reshape(values.shape)

    def named(self, values: FloatArray, with_baseline: bool = True) -> dict[str, dict[str, Any]]:
        rows = values.reshape(len(self._causes), len(self._outcomes), *values.shape[1:]).tolist()
        return {
            state: dict(zip(self._outcomes, row))
            for index, (state, row) in enumerate(zip(self._causes, rows))
            if with_baseline or index != self.baseline
        }

    def paths(self, layout: Layout, families: IntMatrix) -> dict[str, float]:
        room = np.empty((2, len(layout.sizes)), np.int64)
        ends = {
            "path_probability": (self.cause, self.outcome),
            "reverse_path_probability": (self.outcome, self.cause),
        }
        return {
            name: _with_path(layout, families, *pair, *room) / len(families) for name, pair in ends.items()
        }


def in_network(network: Network, question: Question, control: Control) -> dict[str, Any]:
    answers = [query.answer(network, own, "auto", control) for own in question.queries]

    def collected(field: str) -> FloatArray:
        rows = (answer.get(field, {}).get(question.names["outcome"]) for answer in answers)
        return np.concatenate(
            [list(row.values()) if row else np.zeros(network.domain.sizes[question.outcome]) for row in rows]
        )

    values, layout = collected("marginals"), Layout.of(network.domain, list(enumerate(network.parents)))
    sampled = [answer for answer in answers if not answer["exact"]]
    result: dict[str, Any] = question.names | question.paths(layout, np.arange(len(network.parents))[None])
    if sampled:
        result |= {
            "converged": all(answer["converged"] for answer in sampled),
            "standard_errors": question.named(collected("standard_errors")),
        }
    return result | {
        "method": (sampled or answers)[0]["method"],
        "exact": not sampled,
        "probabilities": question.named(values),
        "differences": question.named(question.differences(values), with_baseline=False),
        "warnings": list(dict.fromkeys(warning for answer in answers for warning in answer["warnings"])),
    }


def in_posterior(models: Models, question: Question, control: Control) -> dict[str, Any]:
    answers = answer_scenarios(models, question.queries, control)
    values, errors = answers.estimate(answers.means, models)
    paths = question.paths(models.layout, models.families[models.tables])
    result: dict[str, Any] = (
        question.names | paths | answers.verdict(models, question.queries[0].sampling.seed)
    )
    if min(paths.values()) >= NOTABLE:
        cause, outcome = (quoted(question.names[role]) for role in ("cause", "outcome"))
        forwards, backwards = paths.values()
        result["warnings"].append(
            f"The data cannot tell the direction: {cause} leads to {outcome} with probability {forwards:.2f}, "
            f"and the other way with {backwards:.2f}. Tiers or experiments can settle it."
        )
    return result | {
        "probabilities": question.named(values),
        "standard_errors": question.named(errors),
        "intervals": question.named(answers.intervals(answers.samples)),
        "differences": question.named(question.differences(values), with_baseline=False),
        "difference_intervals": question.named(
            answers.intervals(question.differences(answers.samples)), with_baseline=False
        ),
    }


@kernel
def _with_path(
    layout: Layout, families: IntMatrix, source: int, target: int, seen_in: IntArray, pending: IntArray
) -> int:
    """In how many of the structures a directed path leads from `source` to `target`."""
    count = 0
    for variable in range(len(seen_in)):
        seen_in[variable] = -1
    for structure, own in enumerate(families):
        pending[0], waiting = target, 1
        while waiting:
            waiting -= 1
            family = own[pending[waiting]]
            for parent in layout.parents[layout.parent_start[family] : layout.parent_start[family + 1]]:
                if seen_in[parent] != structure:
                    seen_in[parent], pending[waiting], waiting = structure, parent, waiting + 1
        count += seen_in[source] == structure
    return count

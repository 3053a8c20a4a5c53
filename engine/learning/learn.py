"""The posterior over structures, from observations to a result with names."""

import contextlib
import math
from typing import Any, NamedTuple

import numpy as np

from engine import limits
from engine.compiled import FloatMatrix
from engine.control import Control
from engine.errors import OutOfTime
from engine.learning import enumeration, exact, mcmc
from engine.learning.caps import Settled, settle
from engine.learning.classes import classes_of
from engine.learning.methods import check_memory, possible_methods
from engine.learning.model import Model
from engine.learning.observations import Observations
from engine.learning.report import Report, pairs
from engine.learning.scoring.candidates import score_families
from engine.learning.scoring.scorer import Scorer
from engine.learning.structures import Posterior
from engine.monte_carlo.stopping import Sampling

SHARE_FOR_MCMC = 0.2  # of the time, in case the exact method takes longer than expected


class Wishes(NamedTuple):
    method: str = "auto"
    top: int = 25
    min_probability: float = 0.001
    tolerance: float = 0.01
    seed: int = 0


class Learnt(NamedTuple):
    result: dict[str, Any]
    draws: dict[str, Any]


def learn(observations: Observations, model: Model, wishes: Wishes, control: Control) -> Learnt:
    *hopeful, last = possible_methods(wishes.method, len(observations.domain), model.max_parents, True)
    scorer = Scorer(observations, model)
    for method in hopeful:
        with contextlib.suppress(OutOfTime), control.keeping_back(SHARE_FOR_MCMC):
            settled = _solve(method, scorer, wishes, control)
            break
    else:
        method, settled = last, _solve(last, scorer, wishes, control)
    return _named(method, scorer, settled, wishes, control)


def _solve(method: str, scorer: Scorer, wishes: Wishes, control: Control) -> Settled[Posterior]:
    def estimate(edges: FloatMatrix, errors: FloatMatrix) -> dict[str, Any]:
        return {"edges": pairs(scorer.observations.domain.names, edges, wishes.min_probability, errors)}

    def up_to(cap: int) -> Posterior:
        check_memory(scorer.variables, cap, is_posterior=True)
        solver = exact if method == "exact" else enumeration
        found: Posterior = solver.posterior(
            score_families(scorer, cap, control), wishes.top, wishes.seed, control
        )
        return found

    if method == "mcmc":
        found = mcmc.posterior(scorer, wishes.top, Sampling(wishes.seed, wishes.tolerance), estimate, control)
        return Settled(found, scorer.rules.max_parents, [])
    return settle(scorer, up_to, Posterior.weight_at, control)


def _named(
    method: str, scorer: Scorer, settled: Settled[Posterior], wishes: Wishes, control: Control
) -> Learnt:
    posterior, names = settled.found, scorer.observations.domain.names
    report = Report(scorer, settled.cap, settled.warnings, control)

    def probability(log_weight: float) -> float:
        return min(1.0, math.exp(log_weight - posterior.log_total))

    ranked = sorted(((math.fsum(scorer.structure(dag)), dag) for dag in posterior.best), reverse=True)
    classes = classes_of([dag for _, dag in ranked], scorer, control)
    classes.sort(key=lambda found: -math.inf if found.log_weight is None else -found.log_weight)
    errors = np.zeros_like(posterior.edges) if posterior.edge_errors is None else posterior.edge_errors
    result: dict[str, Any] = {
        "method": method,
        "exact": posterior.sampling is None,
        "error_bound": posterior.error_bound,
        "weight_at_cap": posterior.weight_at(settled.cap),
        "log_evidence": None,
        "edges": pairs(names, posterior.edges, wishes.min_probability, errors),
        "ancestors": pairs(names, posterior.ancestors, wishes.min_probability),
        "structures": [
            report.structure(dag) | {"probability": probability(weight)} for weight, dag in ranked
        ],
        "structures_proved": posterior.best_is_proved,
        "classes": [
            {
                "directed": report.edges(found.directed),
                "undirected": report.links(found.undirected),
                "size": found.size,
                "probability": None if found.log_weight is None else probability(found.log_weight),
            }
            for found in classes
        ],
    }
    if sampling := posterior.sampling:
        result |= {"converged": sampling.converged, "diagnostics": sampling.diagnostics, "seed": wishes.seed}
        report.warnings += sampling.warnings
    elif report.log_normaliser is not None:
        result["log_evidence"] = posterior.log_total - report.log_normaliser
    for field in ("edges", "ancestors"):
        if len(result[field]) == limits.LISTED_PAIRS:
            report.warnings.append(f'Only the {limits.LISTED_PAIRS:,} most probable of "{field}" are listed.')
    return Learnt(result | report.common(ranked[0][1]), report.draws(posterior.draws))

"""log P(data | structure) has no closed form where there are gaps, so it is approximated."""

import math

import numpy as np

from engine.compiled import FloatArray
from engine.control import Control
from engine.layout import row_totals
from engine.learning.parameters import Fitted, fit, layout_of, score_prior
from engine.learning.scoring.scorer import FamilyScore, Scorer
from engine.learning.structures import Structure, members_of
from engine.observations import Observations

SETTLED = 1e-3  # the likelihood is flat at its top, so rough tables give it well


class Appraiser:
    """The likelihood of the fitted tables, less the penalty that the expected counts would incur (Cheeseman–Stutz)."""

    def __init__(self, observations: Observations, scorer: Scorer, control: Control) -> None:
        """`scorer` has any completion of the observations."""
        self._observations, self._scorer, self._control = observations, scorer, control
        self._known: dict[Structure, FamilyScore] = {}

    def fitted(self, structure: Structure) -> Fitted:
        model = self._scorer.model
        layout = layout_of(self._observations.domain, list(map(members_of, structure)))
        prior = score_prior(layout, model)
        found = fit(self._observations, layout, prior, self._control, settled=SETTLED)
        if model.score == "bic":
            penalty = self._scorer.rules.parameter_costs @ (layout.cells / layout.sizes)
        else:
            widths, counts = layout.row_widths(), found.counts
            marginal = _rise(counts, prior) - _rise(row_totals(counts, widths), row_totals(prior, widths))
            penalty = counts @ np.log(found.values) - marginal
        self._known[structure] = self._scorer.structure(structure)._replace(
            log_likelihood=float(found.log_likelihood - penalty)
        )
        return found

    def __call__(self, structure: Structure) -> FamilyScore:
        if structure not in self._known:
            self.fitted(structure)
        return self._known[structure]


def _rise(counts: FloatArray, prior: FloatArray) -> float:
    seen = counts > 0
    return math.fsum(map(math.lgamma, counts[seen] + prior[seen])) - math.fsum(map(math.lgamma, prior[seen]))

"""The one best structure: proved where that fits, and otherwise the best that can be found in the time."""

import contextlib
from typing import Any

from engine.control import Control
from engine.errors import OutOfTime
from engine.learning import exact
from engine.learning.caps import Settled, settle
from engine.learning.mcmc.climbing import best_structure
from engine.learning.methods import check_memory, possible_methods
from engine.learning.model import Model
from engine.learning.observations import Observations
from engine.learning.report import Report
from engine.learning.scoring.candidates import TIE, score_families
from engine.learning.scoring.scorer import Scorer
from engine.learning.structures import Structure

SHARE_FOR_CLIMBING = 0.3  # of the time, in case the proof takes longer than expected


def search(observations: Observations, model: Model, seed: int, control: Control) -> dict[str, Any]:
    may_prove = "exact" in possible_methods("auto", len(observations.domain), model.max_parents, False)
    scorer, proved = Scorer(observations, model), None

    def up_to(cap: int) -> Structure:
        check_memory(scorer.variables, cap, is_posterior=False)
        return exact.optimum(score_families(scorer, cap, control, margin=-TIE), control)

    if may_prove:
        with contextlib.suppress(OutOfTime), control.keeping_back(SHARE_FOR_CLIMBING):
            proved = settle(scorer, up_to, lambda best, cap: max(map(int.bit_count, best)) == cap, control)
    if proved:
        settled = proved
    else:
        best, warnings = best_structure(scorer, seed, control)
        settled = Settled(best, scorer.rules.max_parents, warnings)
    report = Report(scorer, settled.cap, settled.warnings, control)
    return report.structure(settled.found) | {"optimal": bool(proved)} | report.common(settled.found)

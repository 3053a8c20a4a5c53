"""What the samplers share about a query: watching its errors, showing the answer so far, and giving up."""

from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from engine.compiled import IntArray
from engine.control import Control, Progress
from engine.domain import Domain
from engine.errors import BayesdError
from engine.inference.conflicts import checked_log_probability
from engine.inference.naming import in_names
from engine.inference.values import Answer, Query
from engine.monte_carlo import stopping
from engine.monte_carlo.stopping import Estimate
from engine.network import Network


class Watch:
    def __init__(self, domain: Domain, query: Query, control: Control) -> None:
        self._domain, self._query, self._control = domain, query, control
        self.joint_strides = _joint_strides(domain, query)
        joint_cells = domain.cells(query.targets) if query.joint else 0
        asked = np.zeros(len(domain), np.bool_)
        asked[query.targets] = True
        uncertain = asked & (query.evidence.observed < 0) & (np.array(domain.sizes) > 1)
        self._sampled = np.concatenate((uncertain.repeat(domain.sizes), np.ones(joint_cells, np.bool_)))
        self.entries = len(self._sampled)

    def answer(
        self, samples: int, estimate: Estimate, log_evidence: float | None, lasting_doubts: Sequence[str] = ()
    ) -> tuple[Answer, float]:
        """The answer as it stands, which polls now show, and the share of the work that is done."""
        errors = estimate.errors * self._sampled
        largest_error, sampling = float(errors.max()), self._query.sampling
        report = stopping.report(
            sampling, samples, largest_error, estimate._replace(doubts=[*estimate.doubts, *lasting_doubts])
        )
        answer = Answer(estimate.values, log_evidence, errors, report)
        fraction = stopping.fraction_done(sampling, samples, largest_error)
        if estimate.doubts and not sampling.samples:
            fraction = min(fraction, 0.5)
        self._control.progress = Progress(
            fraction, "sampling", lambda: in_names(self._domain, self._query, answer)
        )
        return answer, fraction


def _joint_strides(domain: Domain, query: Query) -> IntArray:
    """By variable: how far one of its states moves in the joint table; zero for those not in it."""
    strides, stride = np.zeros(len(domain), np.int64), 1
    for target in reversed(query.targets if query.joint else ()):
        strides[target] = stride
        stride *= domain.sizes[target]
    return strides


def no_usable_draws(network: Network, query: Query, draws: int, control: Control) -> BayesdError:
    """The error to raise, unless the evidence turns out to be impossible, which is raised here."""
    control.time_limit = max(control.time_limit, control.elapsed + 1)
    log_evidence = checked_log_probability(network, query.evidence, control)
    start = f"None of {draws:,} draws agreed with the evidence."
    if log_evidence is None:
        advice = 'The network is too large to tell if it is rare or impossible. Try "importance", or less evidence.'
    else:
        probability = f"{Decimal(log_evidence).exp():.1e}"
        advice = f'It is possible but rare, with probability {probability}. Use "auto" or "importance".'
    return BayesdError(f"{start} {advice}", "rare_evidence")

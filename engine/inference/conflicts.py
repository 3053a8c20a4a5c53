"""Which observations make evidence impossible."""

import contextlib

from engine.control import Control
from engine.errors import ImpossibleEvidence, OutOfTime, TooLarge, in_words, quoted
from engine.inference import junction_tree
from engine.inference.evidence import UNOBSERVED, Evidence
from engine.network import Network

SEARCH_SECONDS = 10


def checked_log_probability(network: Network, evidence: Evidence, control: Control) -> float | None:
    """log P(evidence), or None if its junction tree does not fit. Raises if the evidence is impossible."""
    try:
        return junction_tree.log_probability(network, evidence, control)
    except TooLarge:
        return None


def explained(network: Network, evidence: Evidence, control: Control) -> ImpossibleEvidence:
    """The error for impossible evidence, naming observations that conflict."""
    domain = network.domain
    findings = []
    for variable in conflict(network, evidence, control):
        allowed = [
            domain.states[variable][state]
            for state in evidence.likelihood(domain, variable).nonzero()[0].tolist()
        ]
        findings.append(f"{quoted(domain.names[variable])} = {' or '.join(map(quoted, allowed[:10]))}")
    verdict = "cannot occur. Remove it" if len(findings) == 1 else "cannot occur together. Remove one of them"
    return ImpossibleEvidence(f"The evidence has probability zero: {in_words(findings)} {verdict}.")


def conflict(network: Network, evidence: Evidence, control: Control) -> list[int]:
    """Observations that are impossible together, and would be possible without any one of them.

    Ever shorter runs of observations are dropped if the rest still conflict. If time runs out, more remain.
    """
    kept = [variable for variable in network.order if evidence.observed[variable] != UNOBSERVED]
    deadline, run = control.elapsed + SEARCH_SECONDS, len(kept)
    with contextlib.suppress(OutOfTime):
        while run > 1:
            run = (run + 1) // 2
            for start in reversed(range(0, len(kept), run)):
                if control.elapsed > deadline:
                    return kept
                rest = kept[:start] + kept[start + run :]
                try:
                    checked_log_probability(network, evidence.keeping(rest), control)
                except ImpossibleEvidence:
                    kept = rest
    return kept

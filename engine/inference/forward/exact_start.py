"""Draws that need no weights: the evidence's ancestors from the junction tree, and the rest forwards from those."""

from collections.abc import Sequence
from typing import NamedTuple

from engine.control import Control
from engine.graph.ancestry import with_ancestors
from engine.inference import junction_tree
from engine.inference.evidence import UNOBSERVED, Evidence
from engine.inference.forward.batches import Batch
from engine.inference.forward.proposal import Proposal, rejecting
from engine.inference.junction_tree.propagator import Propagator
from engine.inference.junction_tree.tracing import draw_states
from engine.network import Network


class ExactStart(NamedTuple):
    collected: Propagator | None  # none is needed without evidence
    log_evidence: float
    rest: Proposal

    def begin(self, batch: Batch) -> None:
        if self.collected:
            draw_states(self.collected, batch.generators, batch.states)


def exact_start(network: Network, evidence: Evidence, targets: Sequence[int], control: Control) -> ExactStart:
    informative = with_ancestors(network.flat, evidence.observed != UNOBSERVED)
    proposal = rejecting(network.flat, evidence, targets)
    rest = proposal._replace(steps=proposal.steps[~informative[proposal.steps["variable"]]])
    if not informative.any():
        return ExactStart(None, 0.0, rest)
    return ExactStart(*junction_tree.collected(network, evidence, control), rest)

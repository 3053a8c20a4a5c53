"""The most probable states of some variables together, with the others summed out."""

import math
from typing import Any

import numpy as np

from engine.control import Control
from engine.inference import junction_tree
from engine.inference.junction_tree.planning import plan_for
from engine.inference.junction_tree.propagation import MAXIMISED
from engine.inference.junction_tree.propagator import Propagator
from engine.inference.junction_tree.tracing import best_states
from engine.inference.values import Query
from engine.network import Network


def most_probable(network: Network, query: Query, control: Control) -> dict[str, Any]:
    domain, evidence = network.domain, query.evidence
    log_evidence = junction_tree.log_probability(network, evidence, control)
    maximised = evidence.observed >= 0  # a variable with one possible state may as well be
    maximised[query.targets] = True
    plan = plan_for(network, query.targets, evidence, last=not maximised.all())
    propagator = Propagator(plan.network, plan.tree, control.threads, logs=True)
    propagator.roles[:] = np.where(maximised, MAXIMISED, 0)
    log_probability = min(0.0, propagator.run(evidence, control) - log_evidence)
    states = best_states(propagator)
    return {
        "assignment": {
            domain.names[target]: domain.states[target][states[target]] for target in query.targets
        },
        "probability": math.exp(log_probability),
        "log_probability": log_probability,
        "log_evidence_probability": log_evidence,
    }

"""Textbook Gibbs sampling written out as a Markov chain: pick an unobserved variable at random, and redraw it."""

from typing import NamedTuple

import numpy as np

from engine import limits
from engine.compiled import FloatArray, FloatMatrix
from engine.control import Control
from engine.errors import TooLarge
from engine.inference import junction_tree
from engine.inference.values import Query
from engine.network import Network


class GibbsChain(NamedTuple):
    states: list[dict[str, str]]  # those of positive probability
    posterior: FloatArray
    transitions: FloatMatrix


def gibbs_chain(network: Network, query: Query, control: Control) -> GibbsChain:
    domain = network.domain
    joint = junction_tree.joint(network, query.targets, query.evidence, control)
    cells = joint.nonzero()[0]
    if len(cells) > limits.CHAIN_STATES:
        raise TooLarge(
            f"The chain has {len(cells):,} possible states; the limit is {limits.CHAIN_STATES:,}. "
            "Observe more variables, or use a smaller network."
        )
    posterior, stride = joint[cells], len(joint)
    states: list[dict[str, str]] = [{} for _ in cells]
    updates = []
    for variable in query.targets:
        stride //= domain.sizes[variable]
        own_states = cells // stride % domain.sizes[variable]
        for assignment, state in zip(states, own_states.tolist()):
            assignment[domain.names[variable]] = domain.states[variable][state]
        if domain.sizes[variable] > 1:
            others = cells - own_states * stride
            weights = (others[:, None] == others) * posterior
            updates.append(weights / weights.sum(axis=1, keepdims=True))
    return GibbsChain(states, posterior, np.mean(updates or [np.ones((1, 1))], axis=0))

"""Pearl's belief propagation, run as if the network had no loops. It only guides a sampler, so it may be rough."""

import math
from typing import NamedTuple

import numpy as np

from engine.compiled import BoolArray, FloatArray, IntArray, helper, kernel
from engine.inference.evidence import Evidence, state_weight
from engine.network import FlatNetwork

ROUNDS = 6
FLOOR = 1e-12  # no message is quite zero, so each can be divided out of a product again


class Messages(NamedTuple):
    priors: FloatArray  # π, by state: from the evidence above
    log_likelihoods: FloatArray  # λ, by state: from the evidence below; the sum of the logs in `upward`
    start: IntArray  # by parent slot: where that edge's messages lie, over the parent's states
    downward: FloatArray
    upward: FloatArray
    parent_states: IntArray
    room: FloatArray


def likelihoods(network: FlatNetwork, evidence: Evidence, informative: BoolArray) -> FloatArray:
    """For each state, about the probability of the evidence on the variable's descendants, up to a factor."""
    start = np.concatenate(([0], network.sizes[network.parents].cumsum()))
    states, edge_states = network.state_start[-1], start[-1]
    messages = Messages(
        np.empty(states),
        np.zeros(states),
        start,
        np.empty(edge_states),
        np.ones(edge_states),
        np.zeros(len(network.parents), np.int64),
        np.empty(states),
    )
    _propagate(network, evidence, network.order[informative[network.order]], messages)
    return messages.room


@kernel
def _propagate(network: FlatNetwork, evidence: Evidence, order: IntArray, messages: Messages) -> None:
    for _ in range(ROUNDS):
        for variable in order:
            _receive_from_parents(network, evidence, variable, messages)
        for variable in order[::-1]:
            _send_to_parents(network, evidence, variable, messages)
    for state in range(len(messages.room)):
        messages.room[state] = 1.0
    for variable in order:
        first, end = network.state_start[variable], network.state_start[variable + 1]
        _exponentiate(messages.log_likelihoods[first:end], messages.room[first:end])


@helper
def _exponentiate(logs: FloatArray, values: FloatArray) -> None:
    largest = -math.inf
    for value in logs:
        largest = max(largest, value)
    for state in range(len(logs)):
        values[state] = max(math.exp(logs[state] - largest), 1e-200)


@helper
def _normalise(values: FloatArray) -> None:
    total = 1e-300
    for value in values:
        total += value
    for state in range(len(values)):
        values[state] = max(values[state] / total, FLOOR)


@helper
def _own_likelihood(network: FlatNetwork, evidence: Evidence, variable: int, messages: Messages) -> None:
    """λ times the variable's own evidence, into its place in `room`."""
    first, end = network.state_start[variable], network.state_start[variable + 1]
    _exponentiate(messages.log_likelihoods[first:end], messages.room[first:end])
    for state in range(end - first):
        messages.room[first + state] *= state_weight(evidence, variable, first, state)


@helper
def _next_row(network: FlatNetwork, variable: int, messages: Messages) -> None:
    for slot in range(network.parent_start[variable + 1] - 1, network.parent_start[variable] - 1, -1):
        messages.parent_states[slot] += 1
        if messages.parent_states[slot] < network.sizes[network.parents[slot]]:
            return
        messages.parent_states[slot] = 0


@helper
def _row_probability(network: FlatNetwork, variable: int, messages: Messages) -> float:
    probability = 1.0
    for slot in range(network.parent_start[variable], network.parent_start[variable + 1]):
        probability *= messages.downward[messages.start[slot] + messages.parent_states[slot]]
    return probability


@helper
def _receive_from_parents(
    network: FlatNetwork, evidence: Evidence, variable: int, messages: Messages
) -> None:
    for slot in range(network.parent_start[variable], network.parent_start[variable + 1]):
        downward = messages.downward[messages.start[slot] : messages.start[slot + 1]]
        first = network.state_start[network.parents[slot]]
        for state in range(len(downward)):
            belief = messages.priors[first + state] * messages.room[first + state]
            downward[state] = belief / messages.upward[messages.start[slot] + state]
        _normalise(downward)
    prior = messages.priors[network.state_start[variable] : network.state_start[variable + 1]]
    for state in range(len(prior)):
        prior[state] = 0.0
    for start in range(network.table_start[variable], network.table_start[variable + 1], len(prior)):
        probability = _row_probability(network, variable, messages)
        for state in range(len(prior)):
            prior[state] += probability * network.tables[start + state]
        _next_row(network, variable, messages)
    _own_likelihood(network, evidence, variable, messages)


@helper
def _send_to_parents(network: FlatNetwork, evidence: Evidence, variable: int, messages: Messages) -> None:
    slots = range(network.parent_start[variable], network.parent_start[variable + 1])
    _own_likelihood(network, evidence, variable, messages)
    likelihood = messages.room[network.state_start[variable] : network.state_start[variable + 1]]
    for slot in slots:
        _count_message(network, slot, messages, -1.0)
        for cell in range(messages.start[slot], messages.start[slot + 1]):
            messages.upward[cell] = 0.0
    for start in range(network.table_start[variable], network.table_start[variable + 1], len(likelihood)):
        weight = 0.0
        for state in range(len(likelihood)):
            weight += network.tables[start + state] * likelihood[state]
        weight *= _row_probability(network, variable, messages)
        for slot in slots:
            messages.upward[messages.start[slot] + messages.parent_states[slot]] += weight
        _next_row(network, variable, messages)
    for slot in slots:
        for cell in range(messages.start[slot], messages.start[slot + 1]):
            messages.upward[cell] /= messages.downward[cell]
        _normalise(messages.upward[messages.start[slot] : messages.start[slot + 1]])
        _count_message(network, slot, messages, 1.0)


@helper
def _count_message(network: FlatNetwork, slot: int, messages: Messages, sign: float) -> None:
    logs = messages.log_likelihoods[network.state_start[network.parents[slot]] :]
    for state, value in enumerate(messages.upward[messages.start[slot] : messages.start[slot + 1]]):
        logs[state] += sign * math.log(value)

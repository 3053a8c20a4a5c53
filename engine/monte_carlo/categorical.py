"""Draws from weights that are used only once, where an alias table would not pay."""

from engine.compiled import FloatMatrix, StateArray, WordArray, WordMatrix, helper
from engine.monte_carlo.streams import fill_random, uniform


@helper
def draw_lanes(
    generators: WordMatrix, words: WordArray, weights: FloatMatrix, size: int, states: StateArray
) -> None:
    """A state for each column of the first `size` rows of `weights`. Its last row gets their totals."""
    totals, running = weights[-1], weights[-2]
    for lane in range(len(states)):
        totals[lane], running[lane], states[lane] = 0.0, 0.0, 0
    for state in range(size):
        row = weights[state]
        for lane in range(len(states)):
            totals[lane] += row[lane]
    fill_random(generators, words)
    for state in range(size - 1):
        row = weights[state]
        for lane in range(len(states)):
            running[lane] += row[lane]
            states[lane] += running[lane] <= totals[lane] * uniform(words[lane])

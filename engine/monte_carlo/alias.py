"""Alias tables (Walker): a draw from a row of any length with one random word and one look-up.

A word picks a cell of the row. The cell keeps its own state if the rest of the word is below its threshold, and
otherwise gives its alias. Thresholds have 50 bits, so probabilities are true to about 1e-15, and zero is zero.
"""

import math

import numpy as np

from engine.compiled import FloatArray, IntArray, WordArray, helper

STATE_BITS = np.uint64(14)
FRACTION_BITS = np.uint64(50)
STATE_MASK = np.uint64(2**14 - 1)


@helper
def fill_row(probabilities: FloatArray, cells: WordArray, shares: FloatArray, stack: IntArray) -> None:
    """`stack` holds the states short of a full cell from its start, and the others from its end."""
    size, short, first_ample, likeliest = len(probabilities), 0, len(probabilities), 0
    for state in range(size):
        shares[state] = probabilities[state] * size
        if shares[state] < 1:
            stack[short] = state
            short += 1
        else:
            first_ample -= 1
            stack[first_ample] = state
        if probabilities[state] > probabilities[likeliest]:
            likeliest = state
        cells[state] = state
    while short:
        short -= 1
        state = stack[short]
        donor = stack[first_ample] if first_ample < size else likeliest  # only rounding leaves no donor
        threshold = min(math.ceil(shares[state] * 2.0**FRACTION_BITS), 2**50 - 1)
        cells[state] = np.uint64(threshold) << STATE_BITS | np.uint64(donor)
        if first_ample < size:
            shares[donor] -= 1 - shares[state]
            if shares[donor] < 1:
                shares[donor] = max(shares[donor], 0.0)
                first_ample += 1
                stack[short] = donor
                short += 1


@helper
def scaled(word: np.uint64, size: int) -> np.uint64:
    """The word as a number below `size`, with FRACTION_BITS after the point."""
    return (word >> STATE_BITS) * np.uint64(size)


@helper
def picked(number: np.uint64) -> np.uint64:
    return number >> FRACTION_BITS


@helper
def outcome(number: np.uint64, cell: np.uint64) -> np.uint64:
    keeps = (number << STATE_BITS | STATE_MASK) < cell & ~STATE_MASK
    return picked(number) if keeps else cell & STATE_MASK

"""Random numbers: many xoshiro256++ generators side by side, so that loops over them vectorise."""

from typing import NamedTuple

import numpy as np

from engine.compiled import WordArray, WordMatrix, aligned, helper


def streams(seed: int, number: int, lanes: int) -> WordMatrix:
    """The states of `lanes` generators. Work that is cut up by `number` is the same on any number of threads."""
    generators = aligned((4, lanes), np.uint64)
    generators[:] = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(number,))).random_raw((4, lanes))
    return generators


@helper
def _rotated(word: np.uint64, bits: int) -> np.uint64:
    return word << np.uint64(bits) | word >> np.uint64(64 - bits)


@helper
def fill_random(generators: WordMatrix, words: WordArray) -> None:
    """64 random bits from each of the first `len(words)` generators."""
    first, second, third, fourth = generators[0], generators[1], generators[2], generators[3]
    for lane in range(len(words)):
        a, b = first[lane], second[lane]
        words[lane] = _rotated(a + fourth[lane], 23) + a
        c, d = third[lane] ^ a, fourth[lane] ^ b
        first[lane], second[lane] = a ^ d, b ^ c
        third[lane], fourth[lane] = c ^ b << np.uint64(17), _rotated(d, 45)


@helper
def uniform(word: np.uint64) -> float:
    """In [0, 1)."""
    return float(np.int64(word >> np.uint64(11))) * 2.0**-53


class Stream(NamedTuple):
    """For code that needs its numbers one at a time."""

    generators: WordMatrix
    word: WordArray

    @classmethod
    def of(cls, seed: int, number: int) -> "Stream":
        return cls(streams(seed, number, 1), np.empty(1, np.uint64))


@helper
def next_uniform(stream: Stream) -> float:
    fill_random(stream.generators, stream.word)
    return uniform(stream.word[0])

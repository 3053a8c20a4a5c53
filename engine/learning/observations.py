"""The part of a dataset that a model is learnt from, as distinct rows with how often each was seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.compiled import ByteMatrix, IntArray
from engine.dataset import MISSING, Dataset
from engine.domain import Domain
from engine.errors import InvalidInput

MISSING_STATE = "?"  # the readers take it for a gap, so no column has it as a state


class Observations(NamedTuple):
    domain: Domain
    codes: ByteMatrix  # by variable and row; rows are sorted, so their order in the file is forgotten
    counts: IntArray

    @property
    def total(self) -> int:
        return int(self.counts.sum())


def observations_of(dataset: Dataset, variables: Sequence[int], gaps_are_states: bool) -> Observations:
    """A gap becomes a state of its own, or else its row is dropped."""
    columns = [dataset.variables[variable] for variable in variables]
    states = [list(column.states) for column in columns]
    codes = np.empty((len(columns), len(columns[0].cells)), np.uint8)
    usable = np.ones(codes.shape[1], np.bool_) if dataset.counts is None else dataset.counts > 0
    for index, column in enumerate(columns):
        own_codes = column.codes()
        if dataset.missing(column) and gaps_are_states:
            own_codes[own_codes == MISSING] = len(column.states)
            states[index].append(MISSING_STATE)
        usable &= own_codes != MISSING
        codes[index] = own_codes
    if not usable.any():
        raise InvalidInput(
            'Every row has a gap, so none is left. Use "missing": "state", or fewer variables.'
        )
    codes = codes if usable.all() else codes[:, usable]
    domain = Domain([column.name for column in columns], states)
    _, first, group = np.unique(_row_keys(codes, domain.sizes), return_index=True, return_inverse=True)
    counts = np.bincount(group, None if dataset.counts is None else dataset.counts[usable])
    return Observations(domain, np.ascontiguousarray(codes[:, first]), counts.astype(np.int64))


def _row_keys(codes: ByteMatrix, sizes: Sequence[int]) -> IntArray:
    """Integers that are equal, and sort, as the rows are and do."""
    keys, bound = np.zeros(codes.shape[1], np.int64), 1
    for column, size in zip(codes, sizes):
        if bound * size >= 2**63:
            keys, bound = np.unique(keys, return_inverse=True)[1], len(keys)
        keys *= size
        keys += column
        bound *= size
    return keys

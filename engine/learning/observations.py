"""The part of a dataset that a model is learnt from, as distinct rows with how often each was seen."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.compiled import BoolMatrix, ByteMatrix, IntArray
from engine.cuts import GAP_STATE
from engine.dataset import MISSING, Dataset
from engine.domain import Domain
from engine.errors import InvalidInput


class Observations(NamedTuple):
    domain: Domain
    codes: ByteMatrix  # by variable and row; rows are sorted, so their order in the file is forgotten
    counts: IntArray
    was_set: BoolMatrix  # by variable and row: whether an experiment set it there

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    def regimes(self) -> list[int]:
        """For each variable, the first that was set in the very same rows."""
        first: dict[bytes, int] = {}
        return [first.setdefault(rows.tobytes(), variable) for variable, rows in enumerate(self.was_set)]

    def rearranged(self, variables: list[int]) -> "Observations":
        domain = self.domain.subset(variables)
        return Observations(domain, self.codes[variables], self.counts, self.was_set[variables])


def learning_order(domain: Domain, names: Sequence[str]) -> list[int]:
    """Most states first, which is the quickest to count, and then by name, so the file's order cannot matter."""
    return sorted(
        domain.variables(names), key=lambda variable: (-domain.sizes[variable], domain.names[variable])
    )


def observations_of(dataset: Dataset, variables: Sequence[int], gaps_are_states: bool) -> Observations:
    """A gap becomes a state of its own, or else its row is dropped."""
    columns = [dataset.variables[variable] for variable in variables]
    with_gap_state = []
    codes = np.empty((len(columns), len(columns[0].cells)), np.uint8)
    usable = np.ones(codes.shape[1], np.bool_) if dataset.counts is None else dataset.counts > 0
    for index, column in enumerate(columns):
        own_codes = column.codes()
        if dataset.missing(column) and gaps_are_states:
            own_codes[own_codes == MISSING] = len(column.states)
            with_gap_state.append(index)
        usable &= own_codes != MISSING
        codes[index] = own_codes
    if not usable.any():
        raise InvalidInput(
            'Every row has a gap, so none is left. Use "missing": "state", or fewer variables.'
        )
    codes = codes if usable.all() else codes[:, usable]
    domain = dataset.domain.subset(variables).with_last_state(with_gap_state, GAP_STATE)
    # Experiments that set the same of these variables are one, so that their spelling and order do not matter.
    settings, experiment = np.zeros((1, len(columns)), np.bool_), np.zeros(codes.shape[1], np.int64)
    if record := dataset.intervention_record:
        is_set = np.array(
            [[column.name in names for column in columns] for names in record.variables_of_value or ()]
        )
        settings, of_value = np.unique(is_set, axis=0, return_inverse=True)
        experiment = of_value[record.cells[usable]]
    keys = _row_keys([*codes, experiment], [*domain.sizes, len(settings)])
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    counts = np.bincount(group, None if dataset.counts is None else dataset.counts[usable])
    return Observations(
        domain, codes.take(first, axis=1), counts.astype(np.int64), settings[experiment[first]].T
    )


def _row_keys(codes: Sequence[NDArray[Any]], sizes: Sequence[int]) -> IntArray:
    """Integers that are equal, and sort, as the rows are and do."""
    keys, bound = np.zeros(len(codes[0]), np.int64), 1
    for column, size in zip(codes, sizes):
        if bound * size >= 2**63:
            keys, bound = np.unique(keys, return_inverse=True)[1], len(keys)
        keys *= size
        keys += column
        bound *= size
    return keys

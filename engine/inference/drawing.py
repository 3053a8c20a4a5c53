"""Independent draws from a network, as a dataset. Every row is exact, however rare the evidence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine import limits
from engine.compiled import unchecked
from engine.control import Control
from engine.dataset import UNKNOWN, Column, Dataset
from engine.domain import Domain, Traits
from engine.errors import TooLarge, magnitude
from engine.inference.evidence import Evidence
from engine.inference.forward import batches
from engine.inference.forward.exact_start import exact_start
from engine.network import Network

PIECE_CELLS = 1_000_000


def check_size(domain: Domain, rows: int) -> None:
    if rows * len(domain) > limits.DRAWN_CELLS:
        raise TooLarge(
            f"{rows:,} rows of {len(domain):,} variables are {magnitude(rows * len(domain))} cells; the limit is "
            f"{magnitude(limits.DRAWN_CELLS)}. Ask for at most {limits.DRAWN_CELLS // len(domain):,} rows."
        )


def draw_dataset(network: Network, evidence: Evidence, rows: int, seed: int, control: Control) -> Dataset:
    domain, flat = network.domain, network.flat
    source = exact_start(network, evidence, range(len(domain)), control)
    cells = np.empty((len(domain), rows), np.min_scalar_type(max(domain.sizes) - 1))
    piece_rows = batches.LANES * max(1, PIECE_CELLS // (batches.LANES * len(domain)))

    def draw_piece(first: int) -> None:
        control.report(first / rows, "sampling")
        batch, end = batches.new_batch(flat, seed, first), min(rows, first + piece_rows)
        for start in range(first, end, batches.LANES):
            source.begin(batch)
            (batches.draw if start == first else unchecked(batches.draw))(flat, evidence, source.rest, batch)
            cells[:, start : start + batches.LANES] = batch.states[:, : end - start]

    control.map(draw_piece, range(0, rows, piece_rows))
    columns = [_column(*entry) for entry in zip(domain.names, domain.states, domain.traits, cells)]
    declared = {
        column.name: {"states": column.states} | Traits(cuts=column.cuts).document()
        for column in columns
        if column.states
    }
    return Dataset(columns, options={"columns": declared})


def _column(name: str, states: Sequence[str], traits: Traits, cells: NDArray[Any]) -> Column:
    """It has all of the variable's states, drawn or not; unless they are too many for a dataset's variable."""
    if len(states) > limits.COLUMN_STATES:
        unknown = np.full(len(states), UNKNOWN, np.int16)
        return Column(name, states, cells, unknown, set_aside=f"it has over {limits.COLUMN_STATES} states")
    return Column(name, states, cells, np.arange(len(states), dtype=np.int16), states, traits.cuts)

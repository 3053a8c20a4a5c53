"""Datasets and networks as they are kept: a NumPy archive with a JSON header, and never a pickle."""

import io
from itertools import accumulate
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from engine.dataset import Column, Dataset
from engine.domain import Domain
from engine.network import Network, table_shapes


def pack_network(network: Network) -> bytes:
    header = {"names": network.domain.names, "states": network.domain.states, "parents": network.parents}
    return _pack(header, {"tables": np.concatenate(network.tables, axis=None)})


def unpack_network(content: bytes) -> Network:
    header, arrays = _unpack(content)
    domain = Domain(header["names"], header["states"])
    shapes = table_shapes(domain, header["parents"])
    cells = arrays["tables"]
    ends = accumulate(rows * columns for rows, columns in shapes)
    tables = [
        cells[end - rows * columns : end].reshape(rows, columns) for end, (rows, columns) in zip(ends, shapes)
    ]
    return Network(domain, header["parents"], tables)


def pack_dataset(dataset: Dataset) -> bytes:
    header = [
        {field: value for field, value in vars(column).items() if field != "cells"}
        for column in dataset.columns
    ]
    arrays: dict[str, NDArray[Any]] = {
        f"cells_{at}": column.cells for at, column in enumerate(dataset.columns)
    }
    return _pack(
        {"columns": header}, arrays if dataset.counts is None else arrays | {"counts": dataset.counts}
    )


def unpack_dataset(content: bytes) -> Dataset:
    header, arrays = _unpack(content)
    columns = [Column(cells=arrays[f"cells_{at}"], **entry) for at, entry in enumerate(header["columns"])]
    return Dataset(columns, arrays.get("counts"))


def _pack(header: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> bytes:
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, header=np.frombuffer(orjson.dumps(header), np.uint8), **arrays)
    return archive.getvalue()


def _unpack(content: bytes) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    arrays = dict(np.load(io.BytesIO(content), allow_pickle=False))
    return orjson.loads(arrays.pop("header").tobytes()), arrays

"""The service's own JSON form of a network."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson

from engine.compiled import FloatMatrix
from engine.domain import state_name
from engine.errors import InvalidInput, quoted, suggestion
from engine.formats.network_file import NetworkFile
from engine.formats.text import unreadable
from engine.network import checked_domain, checked_network, is_matrix, table_shapes

SIGNATURE = re.compile(r"\A\s*[{\[]")

_NETWORK_FIELDS = {"name": str, "variables": list}
_VARIABLE_FIELDS = {"name": str, "states": list, "parents": list, "table": list}


def read(text: str) -> NetworkFile:
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise unreadable(f"The file is not valid JSON: {error}.") from None
    _check_fields(document, "The network", _NETWORK_FIELDS, optional="name")
    entries = document["variables"]
    for position, entry in enumerate(entries, 1):
        _check_fields(entry, f"Variable number {position}", _VARIABLE_FIELDS, optional="parents")
    domain = checked_domain(
        [entry["name"] for entry in entries], [list(map(state_name, entry["states"])) for entry in entries]
    )
    parents = [domain.variables(list(map(state_name, entry.get("parents", ())))) for entry in entries]
    tables = [_table(entry, shape) for entry, shape in zip(entries, table_shapes(domain, parents))]
    return NetworkFile(document.get("name"), *checked_network(domain, parents, tables))


def write(file: NetworkFile) -> bytes:
    names, network = file.network.domain.names, file.network
    variables = [
        {"name": name, "states": states, "parents": [names[parent] for parent in parents], "table": table}
        for name, states, parents, table in zip(names, network.domain.states, network.parents, network.tables)
    ]
    return orjson.dumps({"name": file.name, "variables": variables}, option=orjson.OPT_SERIALIZE_NUMPY)


def _check_fields(entry: Any, subject: str, fields: Mapping[str, type], optional: str) -> None:
    if not isinstance(entry, dict):
        raise InvalidInput(f"{subject} must be a JSON object.")
    for field in entry:
        if field not in fields:
            raise InvalidInput(f"{subject} has an unknown field {quoted(field)}.{suggestion(field, fields)}")
    for field, kind in fields.items():
        if not isinstance(entry.get(field), kind) and (field != optional or field in entry):
            raise InvalidInput(f'{subject} needs "{field}" as {"text" if kind is str else "a list"}.')


def _table(entry: dict[str, Any], shape: tuple[int, int]) -> FloatMatrix:
    rows = entry["table"]
    if not is_matrix(rows, shape):
        raise InvalidInput(
            f"The table of {quoted(entry['name'])} must be a list of {shape[0]:,} row(s), one per combination "
            f"of parent states, each a list of {shape[1]:,} numbers, one per state.",
            "invalid_table",
        )
    return np.array(rows, np.float64)

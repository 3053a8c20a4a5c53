"""How a user overrides what is decided about a table's columns."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

TYPES = ("states", "bins", "ignore")
DECIMALS = ("point", "comma")
DATE_ORDERS = ("day_first", "month_first")

_SHAPE = {"type", "states", "cuts", "bins", "binning"}


class ColumnOptions(NamedTuple):
    # For one column, or for all:
    bins: int = 3
    binning: str = "quantile"
    missing: Sequence[str] = ()
    not_missing: Sequence[str] = ()
    decimal: str | None = None
    dates: str | None = None
    as_written: bool = False
    # For one column:
    type: str | None = None
    states: Sequence[str] | None = None
    cuts: Sequence[Any] | None = None

    @classmethod
    def of(cls, name: str, options: Mapping[str, Any]) -> "ColumnOptions":
        own = options.get("columns", {}).get(name, {})
        implied = (
            "bins" if own.keys() & {"cuts", "bins", "binning"} else "states" if "states" in own else None
        )
        shared = {field: options[field] for field in cls._fields if field in options}
        return cls(**(shared | {"type": implied} | own))


def overridden(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """Anything new about a column's states or bins replaces all that was said of them; the rest adds up."""
    columns = dict(old.get("columns", {}))
    for name, own in new.get("columns", {}).items():
        replaced = _SHAPE if own.keys() & _SHAPE else set()
        columns[name] = {
            field: value for field, value in columns.get(name, {}).items() if field not in replaced
        } | own
    return {**old, **new, "columns": columns}

"""The options with which a table is read: in the query string of an upload, or the body of a derivation."""

from typing import Any

import orjson
from marshmallow import ValidationError, fields, pre_load, validates_schema
from marshmallow.validate import Length, Range, Regexp

from engine import limits
from engine.cuts import BINNINGS
from engine.domain import repeated, state_name
from engine.errors import listed
from engine.formats.tables.options import DATE_ORDERS, DECIMALS, TYPES
from engine.formats.tables.separators import NAMED_SEPARATORS
from service.api.schemas import LONGEST_NAME, UploadArguments
from workers.jobs.fields import Choice, StrictSchema, about


def _texts(description: str, least: int = 0) -> fields.List[Any]:
    text = fields.Function(
        deserialize=lambda value: state_name(value, "An option"),
        validate=Length(max=limits.NAME_CHARACTERS),
        metadata={"type": "string"},
    )
    return fields.List(text, validate=Length(least, limits.COLUMN_STATES), metadata=about(description))


class _ValueOptions(StrictSchema):
    bins = fields.Integer(
        validate=Range(2, limits.COLUMN_STATES), metadata=about("At most so many. By default 3.")
    )
    binning = fields.String(
        validate=Choice(BINNINGS), metadata=about("Equal counts, the default, or equal widths.")
    )
    missing = _texts("Further values that mean a gap, such as -999.")
    not_missing = _texts("Values that mean no gap here, such as NA.")
    decimal = fields.String(
        validate=Choice(DECIMALS), metadata=about("What parts the decimals in 1.234 or 1,234.")
    )
    dates = fields.String(validate=Choice(DATE_ORDERS), metadata=about("How to read 01/02/2024."))
    as_written = fields.Boolean(metadata=about("Keep apart states that differ in case, or as 1 and 1.0 do."))


class ColumnOptions(_ValueOptions):
    type = fields.String(
        validate=Choice(TYPES), metadata=about("A state for each value, bins, or no variable.")
    )
    states = _texts("Every state in order, whether it occurs or not; or names for the bins.", least=1)
    cuts = fields.List(
        fields.Raw(),
        validate=Length(1, limits.COLUMN_STATES - 1),
        metadata=about("The numbers or dates at which bins start."),
    )

    @validates_schema
    def _consistent(self, options: dict[str, Any], **_: Any) -> None:
        if twice := repeated(options.get("states", ())):
            raise ValidationError(f'"states" lists {listed(twice)} twice.')
        if "cuts" in options and options.keys() & {"bins", "binning"}:
            raise ValidationError('Give "cuts", or "bins" and "binning", but not both.')
        if options.get("type", "bins") != "bins" and options.keys() & {"cuts", "bins", "binning"}:
            raise ValidationError('"cuts", "bins" and "binning" need the "type" "bins".')


class _TableOptions(_ValueOptions):
    count_column = fields.String(metadata=about("The column that says how often each row was seen."))
    intervention_column = fields.String(
        metadata=about("The column that names the variables set in each row.")
    )
    skip_rows = fields.List(
        fields.Integer(validate=Range(-limits.ROWS, limits.ROWS)),
        metadata=about("Rows of data to leave out, from 1; or from -1 at the end."),
    )
    columns = fields.Dict(
        keys=fields.String(),
        values=fields.Nested(ColumnOptions),
        metadata=about("Options by column; JSON, in a query string."),
    )


class DeriveRequest(_TableOptions):
    name = fields.String(validate=Length(1, LONGEST_NAME))


class DatasetArguments(UploadArguments, _TableOptions):
    separator = fields.String(
        validate=Regexp(
            rf"(?:[\t !#-/:-@\[-`{{-~]|{'|'.join(NAMED_SEPARATORS)})(?![\s\S])",
            error=f"Must be one punctuation mark, or one of {listed(NAMED_SEPARATORS)}.",
        )
    )
    sheet = fields.String(metadata=about("Of a workbook, by name."))
    header = fields.Integer(
        validate=Range(0, 10_000), metadata=about("The header's row, from 1; 0 for none.")
    )

    @pre_load
    def _from_query_string(self, data: Any, **_: Any) -> dict[str, Any]:
        options = {name: data[name] for name in data}
        if "skip_rows" in options:
            options["skip_rows"] = [row for rows in options["skip_rows"] for row in rows.split(",") if row]
        try:
            return options | ({"columns": orjson.loads(options["columns"])} if "columns" in options else {})
        except orjson.JSONDecodeError as error:
            raise ValidationError(
                f'Must be JSON, such as {{"Age": {{"bins": 4}}}}: {error}.', "columns"
            ) from None

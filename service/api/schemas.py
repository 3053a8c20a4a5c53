"""Schemas that several resources share."""

from typing import Any

from marshmallow import Schema, fields
from marshmallow.validate import Length, Range

from workers.jobs.fields import StrictSchema, about

LONGEST_NAME = 200


class ProblemSchema(Schema):
    type = fields.String()
    title = fields.String()
    status = fields.Integer()
    code = fields.String(required=True, metadata=about("Stable, for programs."))
    detail = fields.String(required=True, metadata=about("The cause and the remedy, for people."))


class PageArguments(StrictSchema):
    limit = fields.Integer(load_default=50, validate=Range(1, 1000))
    cursor = fields.Integer(
        load_default=None, validate=Range(0, 2**53), metadata=about("The last page's `next`.")
    )


class ListArguments(PageArguments):
    shared = fields.Boolean(
        load_default=False, metadata=about("List what anyone has shared, and not your own.")
    )


class Sharing(StrictSchema):
    shared = fields.Boolean(
        required=True, metadata=about("Whether everyone on the installation may read and query it.")
    )


class UploadArguments(StrictSchema):
    name = fields.String(validate=Length(1, LONGEST_NAME))
    encoding = fields.String(
        validate=Length(1, 40), metadata=about("Of text that is not UTF-8, Windows-1252 or marked UTF-16.")
    )


class Variable(Schema):
    name = fields.String(required=True)
    states = fields.List(fields.String(), required=True)
    cuts = fields.List(
        fields.Raw(), metadata=about("If it is binned: the numbers or dates at which bins start.")
    )


class Record(Schema):
    id = fields.String(required=True)
    name = fields.String(required=True)
    notes = fields.List(
        fields.String(), required=True, metadata=about("Every decision taken about the file.")
    )
    created_at = fields.DateTime(required=True)
    shared = fields.Boolean(required=True)


def page_of(item: type[Schema]) -> type[Schema]:
    page: dict[str, fields.Field[Any]] = {
        "items": fields.List(fields.Nested(item), required=True),
        "next": fields.String(allow_none=True, metadata=about("The `cursor` of the next page.")),
    }
    return Schema.from_dict(page, name=f"{item.__name__}Page")

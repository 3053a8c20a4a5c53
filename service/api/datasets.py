"""/v1/datasets"""

import io
from typing import Any

from flask import Response
from marshmallow import Schema, fields

from service.api import records
from service.api.access import caller
from service.api.plumbing import Blueprint, json_response
from service.api.schemas import Record, UploadArguments
from service.backend import backend
from workers.jobs.fields import Choice, StrictSchema, about
from workers.store.records import Collection


class DatasetArguments(UploadArguments):
    count_column = fields.String(metadata=about("The column that says how often each row was seen."))
    intervention_column = fields.String(
        metadata=about("The column that names the variables set in each row.")
    )


class DatasetVariable(Schema):
    name = fields.String(required=True)
    states = fields.List(fields.String(), required=True)
    missing = fields.Integer(required=True, metadata=about("Observations without a value."))


class Dataset(Record):
    rows = fields.Integer(required=True, metadata=about("Observations, with counts added up."))
    variables = fields.List(fields.Nested(DatasetVariable), required=True)
    set_aside = fields.Dict(
        keys=fields.String(), values=fields.String(), metadata=about("Other columns, and why.")
    )


class ExportArguments(StrictSchema):
    format = fields.String(validate=Choice(["csv"]), metadata=about("Export every column and row."))


def get(arguments: dict[str, Any], id: str) -> Response:
    if "format" in arguments:
        return Response(
            backend().run_file_task("export_dataset", caller().id, io.BytesIO(), dataset_id=id),
            mimetype="text/csv",
        )
    return json_response(backend().store.records.description(caller().id, Collection.DATASETS, id))


blueprint = Blueprint("datasets", __name__, url_prefix="/v1/datasets", description="Tables of observations.")
records.add_upload(blueprint, Collection.DATASETS, DatasetArguments, Dataset, "CSV or TSV, gzipped or not")
records.add_list(blueprint, Collection.DATASETS, Dataset)
blueprint.add_view(
    "GET", "/<id>", get, "Describe or export a dataset.", {200: Dataset}, query=ExportArguments
)
records.add_delete(blueprint, Collection.DATASETS)

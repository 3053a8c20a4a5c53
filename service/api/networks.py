"""/v1/networks"""

import io
from typing import Any

from flask import Response
from marshmallow import Schema, fields

from engine.formats.networks import WRITERS
from service.api import records
from service.api.access import caller
from service.api.plumbing import Blueprint, json_response
from service.api.schemas import Record, UploadArguments
from service.backend import backend
from workers.jobs.fields import Choice, StrictSchema, about
from workers.store.records import Collection


class ExportArguments(StrictSchema):
    format = fields.String(validate=Choice(WRITERS), metadata=about("Export the network, with its tables."))


class NetworkVariable(Schema):
    name = fields.String(required=True)
    states = fields.List(fields.String(), required=True)
    parents = fields.List(fields.String(), required=True)


class Network(Record):
    variables = fields.List(fields.Nested(NetworkVariable), required=True)


def get(arguments: dict[str, Any], id: str) -> Response:
    if "format" not in arguments:
        return json_response(backend().store.records.description(caller().id, Collection.NETWORKS, id))
    file_format = arguments["format"]
    file = backend().run_file_task(
        "export_network", caller().id, io.BytesIO(), network_id=id, file_format=file_format
    )
    return Response(file, mimetype=WRITERS[file_format][0])


blueprint = Blueprint("networks", __name__, url_prefix="/v1/networks", description="Bayesian networks.")
records.add_upload(blueprint, Collection.NETWORKS, UploadArguments, Network, "JSON or BIF, gzipped or not")
records.add_list(blueprint, Collection.NETWORKS, Network)
blueprint.add_view(
    "GET", "/<id>", get, "Describe or export a network.", {200: Network}, query=ExportArguments
)
records.add_delete(blueprint, Collection.NETWORKS)

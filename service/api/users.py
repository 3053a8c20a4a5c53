"""/v1/users"""

from typing import Any

from flask import Response
from marshmallow import Schema, fields
from marshmallow.validate import Length

from service.api.access import require_administrator
from service.api.plumbing import Blueprint, json_response
from service.api.schemas import LONGEST_NAME
from service.backend import backend
from workers.jobs.fields import StrictSchema, about


class UserRequest(StrictSchema):
    name = fields.String(required=True, validate=Length(1, LONGEST_NAME))


class NewUser(Schema):
    name = fields.String(required=True)
    token = fields.String(required=True, metadata=about("Shown only this once."))


def create(_: dict[str, Any], user: dict[str, Any]) -> Response:
    response = json_response({"name": user["name"], "token": backend().store.users.create(user["name"])}, 201)
    response.cache_control.no_store = True
    return response


blueprint = Blueprint("users", __name__, url_prefix="/v1/users", description="For the administrator.")
blueprint.before_request(require_administrator)
blueprint.add_view("POST", "", create, "Create a user and their token.", {201: NewUser}, body=UserRequest)

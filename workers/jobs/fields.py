"""What the schemas of different kinds share."""

from collections.abc import Mapping
from typing import Any

from marshmallow import Schema, ValidationError, fields, pre_load, validates_schema
from marshmallow.validate import Length, Range, Validator

from engine.errors import listed, quoted, suggestion
from workers.store.records import Collection

DEFAULT_TIME_LIMIT = 600
LONGEST_TIME_LIMIT = 365 * 24 * 3600
SEED_BITS = 53  # what every JSON reader holds exactly


def about(description: str, **openapi: Any) -> dict[str, Any]:
    return {"description": description, **openapi}


class StrictSchema(Schema):
    """Refuses an unknown field, offering the nearest real one. A null stands for a field left out."""

    @pre_load
    def _known_fields(self, data: Any, **_: Any) -> Any:
        if not isinstance(data, Mapping):
            raise ValidationError("Must be a JSON object.")
        for name in data:
            if name not in self.fields:
                hint = suggestion(name, self.fields) or f" The fields are {listed(self.fields)}."
                raise ValidationError(f"There is no field {quoted(name)}.{hint}")
        return {name: data[name] for name in data if data[name] is not None}


class Choice(Validator):
    def __init__(self, choices: Any) -> None:
        self.choices = list(choices)  # apispec reads this name

    def __call__(self, value: str) -> str:
        if value not in self.choices:
            raise ValidationError(f"The choices are {listed(self.choices)}.{suggestion(value, self.choices)}")
        return value


class Reference(fields.String):
    """The id of a record. The API refuses the job unless that record is the caller's."""

    def __init__(self, collection: Collection, required: bool = True) -> None:
        super().__init__(required=required, metadata=about(f"The id of a {collection.noun}."))
        self.collection = collection


def names(description: str, **options: Any) -> fields.List[str]:
    return fields.List(fields.String(), validate=Length(min=1), metadata=about(description), **options)


def whole_number(description: str, low: int, high: int, **options: Any) -> fields.Integer:
    return fields.Integer(strict=True, validate=Range(low, high), metadata=about(description), **options)


def edge_list(description: str) -> fields.List[Any]:
    return fields.List(fields.List(fields.String(), validate=Length(equal=2)), metadata=about(description))


class JobRequest(StrictSchema):
    time_limit = fields.Float(
        validate=Range(0, LONGEST_TIME_LIMIT, min_inclusive=False),
        metadata=about(
            f"Seconds, {DEFAULT_TIME_LIMIT} by default. Samplers then return what they have; exact methods fail."
        ),
    )
    memory_limit = whole_number("Megabytes. By default, the most that you are allowed.", 1, 10**9)
    threads = whole_number("By default, as many as help.", 1, 1024)
    seed = whole_number("Makes the job repeatable. One is drawn if none is given.", 0, 2**63 - 1)


class CaseRequest(JobRequest):
    """A question about one case in a network."""

    network = Reference(Collection.NETWORKS)
    evidence = fields.Dict(
        keys=fields.String(),
        load_default=dict,
        metadata=about(
            'By variable: a state, a list for "one of these", or {state: weight} for a likelihood.'
        ),
    )
    do = fields.Dict(
        keys=fields.String(),
        load_default=dict,
        metadata=about("By variable: the state that it is set to, before conditioning on the evidence."),
    )


class SourceRequest(JobRequest):
    """A question for one network, or to be averaged over a posterior."""

    network = Reference(Collection.NETWORKS, required=False)
    posterior = Reference(Collection.JOBS, required=False)

    @validates_schema
    def _one_source(self, request: dict[str, Any], **_: Any) -> None:
        if ("network" in request) == ("posterior" in request):
            raise ValidationError('Give either "network", or in "posterior" the id of a finished learn job.')


def by_state(description: str, values: fields.Field[Any] | None = None, **options: Any) -> fields.Dict:
    inner = fields.Dict(keys=fields.String(), values=values or fields.Float())
    return fields.Dict(keys=fields.String(), values=inner, metadata=about(description), **options)


def interval() -> fields.List[float]:
    return fields.List(fields.Float(), validate=Length(equal=2))


class JobResult(Schema):
    warnings = fields.List(fields.String(), required=True)


class MethodResult(JobResult):
    method = fields.String(required=True, metadata=about("The method that ran."))
    exact = fields.Boolean(required=True)
    converged = fields.Boolean(metadata=about("Sampled results only."))
    seed = fields.Integer(metadata=about("Sampled results only."))
    diagnostics = fields.Dict(keys=fields.String(), metadata=about("Sampled results only."))

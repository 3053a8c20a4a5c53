"""`query`: probabilities in a network, or averaged over a posterior."""

from typing import Any

from marshmallow import Schema, ValidationError, fields, validates_schema
from marshmallow.validate import Range

from engine.averaging.models import Models
from engine.averaging.query import averaged
from engine.averaging.scenarios import check_size
from engine.domain import Domain
from engine.inference import query
from engine.inference.values import Query
from engine.monte_carlo.stopping import DEFAULT_TOLERANCE, Sampling
from workers.jobs import fields as shared
from workers.jobs.fields import about
from workers.jobs.kind import JobKind, Request, Result, Summaries, first_lane, source, source_domain
from workers.store.queue import Lane
from workers.workspace import Workspace

DRAWS_PER_SECOND = 5e8  # of single variables, by the quickest sampler


class QueryRequest(shared.SourceRequest, shared.CaseRequest):
    targets = shared.names("The variables asked for. By default, all that are not observed or set.")
    joint = fields.Boolean(load_default=False, metadata=about("Whether to add the targets' joint table."))
    method = fields.String(load_default="auto", validate=shared.Choice(["auto", *query.METHODS]))
    tolerance = fields.Float(
        validate=Range(1e-7, 0.5),
        metadata=about(f"Sample until no standard error is larger. By default {DEFAULT_TOLERANCE}."),
    )
    samples = shared.whole_number("Or stop after so many draws (Gibbs: sweeps of all chains).", 1, 10**15)

    @validates_schema
    def _one_stopping_rule(self, request: Request, **_: Any) -> None:
        if "tolerance" in request and "samples" in request:
            raise ValidationError('Give "tolerance" or "samples", not both.')
        if "posterior" in request and (
            request["method"] != "auto" or {"tolerance", "samples"} & request.keys()
        ):
            raise ValidationError(
                'Each draw of a posterior is solved exactly. Leave out "method", "tolerance" and "samples".'
            )


class JointRow(Schema):
    states = fields.List(fields.String(), required=True)
    probability = fields.Float(required=True)
    standard_error = fields.Float()
    interval = shared.interval()


class Joint(Schema):
    variables = fields.List(fields.String(), required=True)
    rows = fields.List(fields.Nested(JointRow), required=True)


class QueryResult(shared.MethodResult):
    marginals = shared.by_state("Probabilities by variable and state.", required=True)
    standard_errors = shared.by_state("Of the marginals. Sampled results only.")
    intervals = shared.by_state("95% credible, with a posterior.", shared.interval())
    joint = fields.Nested(Joint)
    log_evidence_probability = fields.Float(allow_none=True, metadata=about("Null for Gibbs sampling."))


def _pose(domain: Domain, request: Request) -> Query:
    sampling = Sampling(request["seed"], request.get("tolerance", DEFAULT_TOLERANCE), request.get("samples"))
    return query.pose(
        domain, request["evidence"], request.get("targets"), request["do"], request["joint"], sampling
    )


def check(request: Request, summaries: Summaries) -> Lane:
    domain = source_domain(summaries)
    posed = _pose(domain, request)
    query.check_size(domain, posed, request["method"])
    if "posterior" in request:
        check_size(domain, [posed])
    if request["method"] in ("auto", *query.EXACT_METHODS):
        return Lane.QUICK
    return first_lane(request, posed.sampling.likely_samples * len(domain) / DRAWS_PER_SECOND)


def run(request: Request, workspace: Workspace) -> Result:
    model = source(request, workspace)
    if isinstance(model, Models):
        return averaged(model, _pose(model.domain, request), workspace.control)
    return query.answer(model, _pose(model.domain, request), request["method"], workspace.control)


KIND = JobKind(
    "query",
    "Probabilities in a network or a posterior, given evidence.",
    QueryRequest,
    QueryResult,
    check,
    run,
)

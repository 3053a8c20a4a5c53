"""`effect`: what setting a cause does to an outcome."""

from marshmallow import fields

from engine.averaging.effect import Question, in_network, in_posterior
from engine.averaging.models import Models
from engine.averaging.scenarios import check_size
from engine.domain import Domain
from workers.jobs import fields as shared
from workers.jobs.fields import about
from workers.jobs.kind import JobKind, Request, Result, Summaries, source, source_domain
from workers.store.queue import Lane
from workers.workspace import Workspace


class EffectRequest(shared.SourceRequest):
    cause = fields.String(required=True)
    outcome = fields.String(required=True)
    baseline = fields.Raw(
        metadata=about("The state of the cause that differences are from. By default its first.")
    )


class EffectResult(shared.MethodResult):
    cause = fields.String(required=True)
    outcome = fields.String(required=True)
    baseline = fields.String(required=True)
    probabilities = shared.by_state(
        "P(outcome | do(cause)), by the cause's state and the outcome's.", required=True
    )
    standard_errors = shared.by_state("Of those. Sampled results only.")
    intervals = shared.by_state("For those: 95% credible, with a posterior.", shared.interval())
    differences = shared.by_state("Each probability less that under the baseline.", required=True)
    difference_intervals = shared.by_state("95% credible, with a posterior.", shared.interval())
    path_probability = fields.Float(
        required=True, metadata=about("That a directed path leads from cause to outcome.")
    )
    reverse_path_probability = fields.Float(required=True, metadata=about("That one leads the other way."))


def _pose(domain: Domain, request: Request) -> Question:
    return Question(domain, request["cause"], request["outcome"], request.get("baseline"), request["seed"])


def check(request: Request, summaries: Summaries) -> Lane:
    question = _pose(domain := source_domain(summaries), request)
    if "posterior" in request:
        check_size(domain, question.queries)
    return Lane.QUICK


def run(request: Request, workspace: Workspace) -> Result:
    model = source(request, workspace)
    if isinstance(model, Models):
        return in_posterior(model, _pose(model.domain, request), workspace.control)
    return in_network(model, _pose(model.domain, request), workspace.control)


KIND = JobKind(
    "effect", "The outcome under each setting of a cause.", EffectRequest, EffectResult, check, run
)

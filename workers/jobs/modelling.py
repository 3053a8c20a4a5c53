"""What `learn` and `search` share: the data and the model in a request, and the fitted network in a result."""

from collections.abc import Callable
from typing import Any

from marshmallow import fields
from marshmallow.validate import Range

from engine import limits
from engine.domain import Domain
from engine.errors import InvalidInput, TooLarge, listed, quoted
from engine.learning.knowledge import resolve_knowledge
from engine.learning.methods import possible_methods
from engine.learning.model import PRIORS, SCORES, Model
from engine.learning.observations import Observations, learning_order, observations_of
from engine.learning.parameters import fit
from workers.drafts import network_draft
from workers.jobs import fields as shared
from workers.jobs.fields import Choice, about
from workers.jobs.kind import Request, Result, Summaries
from workers.store.queue import Lane
from workers.store.records import Collection
from workers.workspace import Workspace

QUICK_VARIABLES = 16


def edge_fields() -> dict[str, fields.Field[Any]]:
    """For `Schema.from_dict`, as "from" cannot be the name of an attribute."""
    probability = fields.Float(required=True, validate=Range(0, 1))
    return {
        "from": fields.String(required=True),
        "to": fields.String(required=True),
        "probability": probability,
    }


EdgeProbability = shared.StrictSchema.from_dict(edge_fields(), name="EdgeProbability")


class ModelRequest(shared.JobRequest):
    dataset = shared.Reference(Collection.DATASETS)
    variables = shared.names("The columns to use. By default, all of the dataset's variables.")
    score = fields.String(load_default=Model().score, validate=Choice(SCORES))
    ess = fields.Float(
        load_default=1.0, validate=Range(1e-6, 1e6), metadata=about("BDeu's equivalent sample size.")
    )
    prior = fields.String(load_default=Model().prior, validate=Choice(PRIORS))
    edge_priors = fields.List(
        fields.Nested(EdgeProbability), metadata=about("Each multiplies an edge's odds by p/(1−p).")
    )
    required = shared.edge_list("As [from, to].")
    forbidden = shared.edge_list("As [from, to].")
    tiers = fields.List(fields.List(fields.String()), metadata=about("No edge leads into an earlier tier."))
    max_parents = shared.whole_number("By default, as many as the data can support.", 0, limits.VARIABLES)
    missing = fields.String(
        validate=Choice(["state", "drop"]),
        metadata=about("Needed if the data has gaps: make them a state, or drop their rows."),
    )


class ModelResult(shared.JobResult):
    variables = shared.names("The columns used.", required=True)
    rows_used = fields.Integer(required=True)
    max_parents = fields.Integer(required=True)
    max_table_cells = fields.Integer(
        allow_none=True, metadata=about("Families of two or more parents with larger tables were excluded.")
    )
    prior_normalised = fields.Boolean(
        required=True,
        metadata=about("If not, each `log_prior` lacks the same constant, which is out of reach."),
    )
    network = fields.String(
        allow_none=True, metadata=about("The id of the best structure, with fitted tables.")
    )


def _model(domain: Domain, request: Request) -> Model:
    lists = {name: request.get(name, ()) for name in ("required", "forbidden", "tiers", "edge_priors")}
    knowledge = resolve_knowledge(domain, **lists, max_parents=request.get("max_parents"))
    return Model(request["score"], request["ess"], request["prior"], request.get("max_parents"), knowledge)


def check(request: Request, summaries: Summaries) -> Lane:
    dataset = summaries["dataset"]
    for name in request.get("variables", ()):
        if reason := dataset["set_aside"].get(name):
            raise InvalidInput(f"Column {quoted(name)} is not a variable: {reason}.", "unknown_variable")
    domain = Domain.of(dataset["variables"])
    variables = [
        dataset["variables"][index] for index in domain.variables(request.get("variables", domain.names))
    ]
    method = request.get("method", "auto")
    possible_methods(method, len(variables), request.get("max_parents"), is_posterior=True)
    _model(Domain.of(variables), request)
    if "missing" not in request and (
        gappy := [variable["name"] for variable in variables if variable["missing"]]
    ):
        raise InvalidInput(
            f'There are gaps in {listed(gappy)}. Set "missing" to "state" to treat a gap as a value, '
            'or to "drop" to leave out the rows with one.',
            "missing_values",
        )
    return Lane.QUICK if len(variables) <= QUICK_VARIABLES and method != "mcmc" else Lane.LONG


def run(
    request: Request, workspace: Workspace, find: Callable[[Observations, Model], tuple[Result, Any]]
) -> Result:
    """`find` gives the result and its best edges."""
    name = f"best structure for {workspace.name(Collection.DATASETS, request['dataset'])}"
    dataset = workspace.dataset(request["dataset"])
    names = request.get("variables", dataset.domain.names)
    observations = observations_of(
        dataset, learning_order(dataset.domain, names), request.get("missing") == "state"
    )
    model = _model(observations.domain, request)
    result, best_edges = find(observations, model)
    result |= {"variables": names, "network": None}
    if dropped := dataset.observations - observations.total:
        result["warnings"].append(
            f"{dropped:,} of {dataset.observations:,} observations have gaps and were dropped."
        )
    observations = observations.rearranged(observations.domain.variables(names))
    parents: list[list[int]] = [[] for _ in names]
    for parent, child in sorted(map(observations.domain.variables, best_edges)):
        parents[child].append(parent)
    try:
        network = fit(observations, parents, model)
        result["network"] = workspace.create(network_draft(network, name))
    except TooLarge as error:
        result["warnings"].append(f"The best structure was not stored as a network. {error.detail}")
    return result

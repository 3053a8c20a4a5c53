"""`learn`: the posterior over structures."""

from marshmallow import Schema, fields
from marshmallow.validate import Range

from engine import limits
from engine.domain import Domain
from engine.errors import InvalidInput, TooLarge, listed, quoted
from engine.learning import learn
from engine.learning.model import PRIORS, SCORES, Model
from engine.learning.observations import observations_of
from engine.learning.parameters import fit
from workers.drafts import network_draft
from workers.jobs import fields as shared
from workers.jobs.fields import Choice, about
from workers.jobs.kind import JobKind, Request, Result, Summaries
from workers.store.queue import Lane
from workers.store.records import Collection
from workers.workspace import Workspace

QUICK_VARIABLES = 16


class LearnRequest(shared.JobRequest):
    dataset = shared.Reference(Collection.DATASETS)
    variables = shared.names("The columns to use. By default, all of the dataset's variables.")
    method = fields.String(load_default="auto", validate=Choice(["auto", *learn.METHODS]))
    score = fields.String(load_default=Model().score, validate=Choice(SCORES))
    ess = fields.Float(
        load_default=1.0, validate=Range(1e-6, 1e6), metadata=about("BDeu's equivalent sample size.")
    )
    prior = fields.String(load_default=Model().prior, validate=Choice(PRIORS))
    max_parents = shared.whole_number("By default, as many as the data can support.", 0, limits.VARIABLES)
    missing = fields.String(
        validate=Choice(["state", "drop"]),
        metadata=about("Needed if the data has gaps: make them a state, or drop their rows."),
    )
    top = shared.whole_number("How many structures to list.", 1, limits.STRUCTURES, load_default=25)
    min_probability = fields.Float(
        load_default=0.001, validate=Range(0, 1), metadata=about("The least probability of a listed edge.")
    )


class Structure(Schema):
    edges = shared.edge_list("As [from, to].")
    probability = fields.Float(required=True)
    log_score = fields.Float(required=True, metadata=about("log P(data | structure)."))
    log_prior = fields.Float(required=True, metadata=about("log P(structure)."))


class Edge(Schema):
    parent = fields.String(required=True, data_key="from")
    child = fields.String(required=True, data_key="to")
    probability = fields.Float(required=True)
    standard_error = fields.Float(required=True)


class LearnResult(shared.MethodResult):
    variables = shared.names("The columns used.", required=True)
    rows_used = fields.Integer(required=True)
    max_parents = fields.Integer(required=True)
    max_table_cells = fields.Integer(
        allow_none=True, metadata=about("Families of two or more parents with larger tables were excluded.")
    )
    log_evidence = fields.Float(allow_none=True, metadata=about("log P(data) under the normalised prior."))
    edges = fields.List(fields.Nested(Edge), required=True)
    structures = fields.List(fields.Nested(Structure), required=True)
    network = fields.String(
        allow_none=True, metadata=about("The id of the best structure, with fitted tables.")
    )


def _variables(domain: Domain, request: Request) -> list[int]:
    return domain.variables(request.get("variables", domain.names))


def check(request: Request, summaries: Summaries) -> Lane:
    dataset = summaries["dataset"]
    for name in request.get("variables", ()):
        if reason := dataset["set_aside"].get(name):
            raise InvalidInput(f"Column {quoted(name)} is not a variable: {reason}.", "unknown_variable")
    variables = [
        dataset["variables"][index] for index in _variables(Domain.of(dataset["variables"]), request)
    ]
    learn.choose_method(request["method"], len(variables))
    if "missing" not in request and (
        gappy := [variable["name"] for variable in variables if variable["missing"]]
    ):
        raise InvalidInput(
            f'There are gaps in {listed(gappy)}. Set "missing" to "state" to treat a gap as a value, '
            'or to "drop" to leave out the rows with one.',
            "missing_values",
        )
    return Lane.QUICK if len(variables) <= QUICK_VARIABLES else Lane.LONG


def run(request: Request, workspace: Workspace) -> Result:
    name = f"best structure for {workspace.name(Collection.DATASETS, request['dataset'])}"
    dataset = workspace.dataset(request["dataset"])
    observations = observations_of(
        dataset, _variables(dataset.domain, request), request.get("missing") == "state"
    )
    model = Model(request["score"], request["ess"], request["prior"], request.get("max_parents"))
    result, parents = learn.learn(
        observations, model, request["method"], request["top"], request["min_probability"], workspace.control
    )
    warnings, network_id = result["warnings"], None
    if dropped := dataset.observations - observations.total:
        warnings.append(f"{dropped:,} of {dataset.observations:,} observations have gaps and were dropped.")
    try:
        network_id = workspace.create(network_draft(fit(observations, parents, model), name))
    except TooLarge as error:
        warnings.append(f"The best structure was not stored as a network. {error.detail}")
    return result | {"network": network_id}


KIND = JobKind("learn", "The posterior over structures, given data.", LearnRequest, LearnResult, check, run)

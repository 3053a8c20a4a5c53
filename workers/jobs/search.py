"""`search`: the one best structure."""

from collections.abc import Sequence
from typing import Any

from marshmallow import fields

from engine.learning.model import Model
from engine.learning.search import search
from engine.observations import Observations
from workers.jobs import fields as shared
from workers.jobs import modelling
from workers.jobs.fields import about
from workers.jobs.kind import JobKind, Request, Result
from workers.workspace import Workspace


class SearchResult(modelling.ModelResult):
    edges = shared.edge_list("As [from, to].")
    log_score = fields.Float(required=True, metadata=about("log P(data | structure)."))
    log_prior = fields.Float(required=True, metadata=about("log P(structure)."))
    optimal = fields.Boolean(required=True, metadata=about("Proved to maximise the sum of the two logs."))


def run(request: Request, workspace: Workspace) -> Result:
    def find(observations: Observations, model: Model, _: Sequence[str]) -> tuple[Result, Any]:
        result = search(observations, model, request["seed"], workspace.control)
        return result, result["edges"]

    return modelling.run(request, workspace, find)


KIND = JobKind(
    "search",
    "The best structure, given data.",
    modelling.ModelRequest,
    SearchResult,
    modelling.check,
    run,
    makes_records=True,
)

"""The shape of every kind of job."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from engine.domain import Domain
from workers.jobs.fields import JobRequest, JobResult
from workers.store.queue import Lane
from workers.workspace import Workspace

Request = dict[str, Any]
Result = dict[str, Any]
Summaries = Mapping[str, dict[str, Any]]  # of the records that a request refers to, by field


def network_domain(summaries: Summaries) -> Domain:
    return Domain.of(summaries["network"]["variables"])


@dataclass(frozen=True)
class JobKind:
    name: str
    summary: str
    request: type[JobRequest]
    result: type[JobResult]
    check: Callable[[Request, Summaries], Lane]  # in the API: refuse what it can, and pick the first lane
    run: Callable[[Request, Workspace], Result]

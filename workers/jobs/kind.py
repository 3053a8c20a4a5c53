"""The shape of every kind of job."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from workers.jobs.fields import JobRequest, JobResult
from workers.store.queue import Lane
from workers.workspace import Workspace

Request = dict[str, Any]
Result = dict[str, Any]
Descriptions = Mapping[str, dict[str, Any]]  # of the records that a request refers to, by field


@dataclass(frozen=True)
class JobKind:
    name: str
    summary: str
    request: type[JobRequest]
    result: type[JobResult]
    check: Callable[[Request, Descriptions], Lane]  # in the API: refuse what it can, and pick the first lane
    run: Callable[[Request, Workspace], Result]
